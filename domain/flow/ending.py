"""How a scope ends: winding down after a failure, closing the books, and the output."""

from collections.abc import Iterator

from ..definition.plan import Plan
from ..events import Event
from ..execution.events import (
    ExecutionFinished,
    ReconciliationRequired,
    ScopeFailing,
    UnitAbandoned,
    VisitFinished,
    VisitSkipped,
    VisitStarted,
)
from ..execution.state import Execution, Scope
from ..execution.visit import Skip, Visit
from ..failures import Failure
from ..items import MAIN
from ..waitpoint import decide_resolve

_OWED_A_CLOSING = ("no_input", "upstream_skipped", "upstream_failed")


def fail_scope(
    execution: Execution, plan: Plan, culprit: Visit, failure: Failure, now: float
) -> Iterator[Event]:
    scope = execution.scopes[culprit.scope]
    closers = (execution.visit_of(scope, key) for key in plan.closers)
    closer_owed = any(visit is None or _is_unreached(visit) for visit in closers)
    yield ScopeFailing(scope.id, culprit.id, failure, awaits_evidence=closer_owed)
    for visit_id in scope.open:
        for unit in execution.visits[visit_id].units.values():
            if unit.waitpoint is not None:
                yield from decide_resolve(execution.waitpoints[unit.waitpoint], "closed", now)


def wind_down(execution: Execution, visit: Visit, now: float) -> Iterator[Event]:
    """One step towards closing a visit that may start nothing more."""
    if unfinished := visit.failed or visit.due:
        unit = visit.units[unfinished[0]]
        yield (ReconciliationRequired if unit.doubts else UnitAbandoned)(visit.id, unit.id)
    elif visit.cursor == 0 and visit.failure is None:
        skip = _skip_after_failure(execution.scopes[visit.scope])
        yield VisitSkipped(visit.id, visit.scope, visit.node, skip, now)
    else:
        yield VisitFinished(visit.id, now)


def end_scope(execution: Execution, plan: Plan, scope: Scope, now: float) -> Iterator[Event]:
    """With no visit open: start the next node that closes the books, or else finish."""
    if scope.failure:
        for key in plan.nodes:
            if key not in scope.visits:
                skip = _skip_after_failure(scope)
                yield VisitSkipped(execution.next_visit, scope.id, key, skip, now)
    for key in plan.closers:
        visit = execution.visits[scope.visits[key]]
        if visit.skip and visit.skip.reason in _OWED_A_CLOSING:
            cause = scope.failure or _want_of_items(execution, scope, key, visit.skip)
            yield VisitStarted(execution.next_visit, scope.id, key, [], None, 1, 1, now, cause)
            return
    if scope.failure:
        yield ExecutionFinished("failed", [], now)
        return
    exits = (execution.visits[scope.visits[key]] for key in plan.exits)
    output = [item for visit in exits for item in visit.outputs.get(MAIN, ())]
    yield ExecutionFinished("completed", output, now)


def _is_unreached(visit: Visit) -> bool:
    return visit.skip.reason in _OWED_A_CLOSING if visit.skip else visit.cursor == 0


def _skip_after_failure(scope: Scope) -> Skip:
    return Skip("upstream_failed", scope.failure.node if scope.failure else None)


def _want_of_items(execution: Execution, scope: Scope, closer: str, skip: Skip) -> Failure:
    if skip.behind is None:
        return Failure("missing_input", closer, "no items reached it")
    ancestor = execution.visits[scope.visits[skip.behind]]
    lost = next((why.message for why in (ancestor.let_go or {}).values()), None)
    message = ancestor.message or lost or f"{ancestor.node!r} gave no items"
    return Failure("missing_input", ancestor.node, message)
