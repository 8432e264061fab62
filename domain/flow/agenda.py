"""What happens next. Bookkeeping always comes before work, so nothing starts after a failure."""

from collections.abc import Callable, Container, Iterator

from ..definition.plan import Plan
from ..events import Event
from ..execution.events import VisitFinished
from ..execution.state import Execution
from ..execution.visit import Visit
from ..waitpoint import decide_resolve
from . import ending, recovery, routing


def bookkeeping(
    execution: Execution, plan: Plan, now: float, chance: Callable[[], float]
) -> Iterator[Event]:
    """Everything that follows from the state alone, without running a node."""
    while True:
        if execution.untidy_visits:
            visit = execution.visits[next(iter(execution.untidy_visits))]
            if visit.stopping:
                yield from ending.wind_down(execution, visit, now)
            elif visit.spoiled:
                yield from ending.fail_scope(execution, plan, visit, visit.spoiled, now)
            elif visit.failed:
                yield from recovery.recover(execution, plan, visit, now, chance())
            else:
                yield VisitFinished(visit.id, now)
                yield from routing.follow_edges(execution, plan, visit, now)
        elif execution.deadlines and execution.deadlines[0][0] <= now:
            due = execution.waitpoints[execution.deadlines[0][1]]
            yield from decide_resolve(due, "elapsed", now)
        elif execution.idle_scopes:
            scope = execution.scopes[next(iter(execution.idle_scopes))]
            step = ending.end_scope if scope.visits else routing.enter_scope
            yield from step(execution, plan, scope, now)
        else:
            return


def next_visit(execution: Execution, deferred: Container[int]) -> Visit | None:
    """The visit that should start a unit now."""
    if not execution.holds:
        for visit_id in execution.startable_visits:
            if visit_id not in deferred:
                return execution.visits[visit_id]
    return None
