"""What can happen to an execution and its visits. The other aggregates keep their own events."""

from typing import Literal

from ..events import Event, event
from ..failures import Failure
from ..items import Answer, Emission, Item
from .state import Charter, Ending
from .visit import Ruling, Skip


@event("execution.started")
class ExecutionStarted(Event):
    charter: Charter
    items: list[Item]


@event("execution.claimed")
class ExecutionClaimed(Event):
    worker: str


@event("execution.released")
class ExecutionReleased(Event):
    pass


@event("execution.finished")
class ExecutionFinished(Event):
    ending: Ending
    output: list[int]
    at: float


@event("scope.failing")
class ScopeFailing(Event):
    """Nothing new starts in this scope. It ends when what is in flight has come back."""

    scope: int
    visit: int
    failure: Failure
    awaits_evidence: bool


@event("visit.started")
class VisitStarted(Event):
    visit: int
    scope: int
    node: str
    inputs: list[int]
    ports: list[tuple[str, int]] | None
    width: int
    concurrency: int
    at: float
    closing: Failure | None = None


@event("visit.skipped")
class VisitSkipped(Event):
    visit: int
    scope: int
    node: str
    skip: Skip
    at: float


@event("visit.finished")
class VisitFinished(Event):
    visit: int
    at: float


@event("unit.computed")
class UnitComputed(Event):
    visit: int
    unit: int
    answer: Answer


@event("unit.rejected")
class UnitRejected(Event):
    """These items failed before any attempt, because their params could not be built."""

    visit: int
    unit: int
    failures: dict[int, Failure]


@event("unit.items_let_go")
class ItemsLetGo(Event):
    """Failed items leave on the error output, or on none."""

    visit: int
    unit: int
    positions: list[int]
    how: Literal["error_output", "dropped"]
    emissions: list[Emission]


@event("unit.held")
class UnitHeld(Event):
    """A failure pauses the execution for a person."""

    visit: int
    unit: int


@event("unit.resumed")
class UnitResumed(Event):
    visit: int
    unit: int
    ruling: Ruling
    by: str
    at: float


@event("unit.abandoned")
class UnitAbandoned(Event):
    visit: int
    unit: int


@event("unit.reconciliation_required")
class ReconciliationRequired(Event):
    visit: int
    unit: int
