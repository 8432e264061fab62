"""Drawing the view of a run from its whole state."""

from collections.abc import Sequence

from ...domain.execution.state import Execution
from ...domain.failures import Failure
from ...domain.values import copy
from ..commit import RunRow
from .shapes import Deferred, Run, RunSummary, UnknownOutcome, VisitView, instant
from .visits import visit_views


def run_view(
    execution: Execution, *, full: bool = False, missing: Sequence[str] = (), brief: bool = False
) -> Run:
    """`brief` leaves out the visits of a run that is still moving, for one who will wait for it."""
    assert execution.whole, "a snapshot has left out part of the history"
    charter = execution.charter
    visits: Sequence[VisitView]
    if execution.ending and not (execution.unknown or execution.open_attempts):
        visits = Deferred(lambda: visit_views(execution, full))  # nothing will change it now
    else:
        visits = () if brief and not execution.at_rest else visit_views(execution, full)
    return Run(
        id=charter.id,
        workflow=charter.workflow,
        revision=charter.revision,
        status=execution.status,
        output=[copy(execution.items[number].data) for number in execution.output],
        error=execution.failure or _pausing_failure(execution),
        incomplete=execution.incomplete,
        at_rest=execution.at_rest,
        unknown=[_unknown_outcome(execution, attempt) for attempt in execution.unknown],
        missing_actions=list(missing),
        tenant=charter.tenant,
        actor=charter.actor,
        subject=copy(charter.subject),
        created_at=instant(charter.created_at),
        finished_at=None if execution.finished_at is None else instant(execution.finished_at),
        visits=visits,
    )


def run_summary(row: RunRow) -> RunSummary:
    return RunSummary(
        id=row.id,
        workflow=row.workflow,
        revision=row.revision,
        status=row.status,
        unknown_outcomes=row.unknown,
        created_at=instant(row.created_at),
        finished_at=None if row.finished_at is None else instant(row.finished_at),
    )


def _pausing_failure(execution: Execution) -> Failure | None:
    for visit, unit in execution.holds:
        return next(iter((execution.visits[visit].units[unit].failures or {}).values()), None)
    return None


def _unknown_outcome(execution: Execution, number: int) -> UnknownOutcome:
    attempt = execution.attempts[number]
    visit = execution.visits[attempt.visit]
    positions = visit.units[attempt.unit].positions
    return UnknownOutcome(
        attempt=number,
        node=visit.node,
        effect=attempt.effect,
        idempotency_key=attempt.idempotency_key(execution.charter.id),
        started_at=instant(attempt.started_at),
        reason=execution.outcomes[number].failure,
        items=[copy(execution.items[visit.inputs[position]].data) for position in positions],
    )
