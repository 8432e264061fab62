"""Executions built from events, for tests of the domain."""

from enactor.domain.attempt import AttemptStarted
from enactor.domain.execution import decide as deciding
from enactor.domain.execution.events import ExecutionClaimed, ExecutionStarted, VisitStarted
from enactor.domain.execution.evolve import replay
from enactor.domain.execution.state import Charter
from enactor.domain.items import Item


def in_flight(effect):
    """An execution whose one item is with a handler, as attempt 0."""
    charter = Charter("0" * 32, "default", "default", "test", 1, None, [], "start", None, 0.0)
    return replay(
        [
            ExecutionStarted(charter, [Item({}, 2)]),
            ExecutionClaimed("worker"),
            VisitStarted(0, 0, "act", [0], None, 1, 1, 1.0),
            AttemptStarted(0, 0, 0, effect, 1.0),
        ]
    )


def decide(execution, command, at):
    """For commands that need neither the graph nor a schema checker."""
    return list(deciding.decide(execution, command, at, None, None))
