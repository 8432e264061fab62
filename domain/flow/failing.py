"""How far a failure reaches: out through the loops that cannot handle it, and in from there."""

from collections.abc import Iterator

from ..definition.plan import Plan
from ..events import Event
from ..execution.events import ScopeFailing
from ..execution.state import ROOT_SCOPE, Execution, Scope
from ..execution.visit import Visit
from ..failures import Failure
from ..waitpoint import decide_close
from .family import order

OWED_A_CLOSING = ("no_input", "upstream_skipped", "upstream_failed")


def fail_scope(
    execution: Execution, plan: Plan, culprit: Visit, failure: Failure, now: float
) -> Iterator[Event]:
    """It climbs at once, or other passes would start effects while this one winds down."""
    culprits = [culprit]
    while loop := _loop_that_fails_too(execution, plan, culprits[-1], failure):
        culprits.append(loop)
    # A failure that will be handled must not be, while an effect behind it is unknown.
    awaits = culprits[-1].scope != ROOT_SCOPE
    failing = []
    for visit in reversed(culprits):
        scope = execution.scopes[visit.scope]
        awaits = awaits or _owes_a_closing(execution, plan, scope)
        failing.append(ScopeFailing(scope.id, visit.id, failure, awaits))
    for each in reversed(failing):
        yield from _stop(execution, plan, each, now)


def follow_parent(execution: Execution, plan: Plan, now: float) -> Iterator[Event]:
    """A child winds down with its parent, as a body does with the scope that it is in."""
    failure = Failure("error", execution.charter.trigger, "the run that called it has failed")
    awaits = _owes_a_closing(execution, plan, execution.scopes[ROOT_SCOPE])
    return _stop(execution, plan, ScopeFailing(ROOT_SCOPE, None, failure, awaits), now)


def _stop(execution: Execution, plan: Plan, failing: ScopeFailing, now: float) -> Iterator[Event]:
    yield failing
    for visit_id in execution.scopes[failing.scope].open:
        for unit in execution.visits[visit_id].units.values():
            if unit.waitpoint is not None:
                yield decide_close(execution.waitpoints[unit.waitpoint], now)
            elif unit.child in execution.kin.awaited:
                yield order(execution, unit.child, "stop")
            elif unit.scope in execution.open_scopes:
                inner = execution.scopes[unit.scope]
                if inner.failure is None:
                    awaits = failing.awaits_evidence or _owes_a_closing(execution, plan, inner)
                    too = ScopeFailing(inner.id, None, failing.failure, awaits)
                    yield from _stop(execution, plan, too, now)


def _loop_that_fails_too(
    execution: Execution, plan: Plan, visit: Visit, failure: Failure
) -> Visit | None:
    scope = execution.scopes[visit.scope]
    if scope.visit is None or scope.failure is not None:
        return None
    loop = execution.visits[scope.visit]
    node = plan.nodes[loop.place]
    retries = failure.retryable and loop.units[scope.unit].tries < node.retry.attempts
    return None if retries or (node.handles_failures and not failure.fatal) else loop


def _owes_a_closing(execution: Execution, plan: Plan, scope: Scope) -> bool:
    closers = (execution.visit_of(scope, key) for key in plan.graphs[scope.graph].closers)
    return any(visit is None or _is_unreached(visit) for visit in closers)


def _is_unreached(visit: Visit) -> bool:
    return visit.skip.reason in OWED_A_CLOSING if visit.skip else visit.cursor == 0
