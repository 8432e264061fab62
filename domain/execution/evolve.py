"""Folding events into an execution. No policy lives here, so a replay cannot change its mind."""

import heapq
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from .. import outcome, waitpoint
from ..attempt import Attempt, AttemptStarted
from ..events import Event
from ..failures import Failure
from ..items import Answer, Emission, Item
from ..outcome import Determination, EvidenceNoted, OutcomeFailed, OutcomeSucceeded, OutcomeUnknown
from ..waitpoint import Waitpoint, WaitpointOpened, WaitpointResolved
from . import events
from .state import ROOT_SCOPE, Execution, Scope
from .visit import Unit, UnitState, Visit

_E = TypeVar("_E", bound=Event)
_Applier = Callable[[Execution, _E], None]

_APPLIERS: dict[type[Event], _Applier[Any]] = {}

# What passing an item on adds to the history, so that wide graphs count towards the size limit.
_BYTES_PER_EMISSION = 16


def begin(started: events.ExecutionStarted) -> Execution:
    execution = Execution(started.charter)
    items = [_store(execution, item) for item in started.items]
    execution.scopes[ROOT_SCOPE] = Scope(ROOT_SCOPE, items)
    execution.idle_scopes[ROOT_SCOPE] = None
    return execution


def evolve(execution: Execution, happened: Event) -> None:
    _APPLIERS[type(happened)](execution, happened)


def replay(history: Iterable[Event], execution: Execution | None = None) -> Execution | None:
    for happened in history:
        if execution is not None:
            evolve(execution, happened)
        else:
            assert isinstance(happened, events.ExecutionStarted), "a history opens with its start"
            execution = begin(happened)
    return execution


def _applies(kind: type[_E]) -> Callable[[_Applier[_E]], _Applier[_E]]:
    return lambda applier: _APPLIERS.setdefault(kind, applier)


@_applies(events.ExecutionClaimed)
def _claimed(execution: Execution, claimed: events.ExecutionClaimed) -> None:
    execution.owner = claimed.worker


@_applies(events.ExecutionReleased)
def _released(execution: Execution, _: events.ExecutionReleased) -> None:
    execution.owner = None


@_applies(events.ExecutionFinished)
def _finished(execution: Execution, finished: events.ExecutionFinished) -> None:
    execution.ending, execution.finished_at = finished.ending, finished.at
    execution.output = finished.output
    execution.idle_scopes.clear()


@_applies(events.ScopeFailing)
def _scope_failing(execution: Execution, failing: events.ScopeFailing) -> None:
    scope = execution.scopes[failing.scope]
    scope.failure = scope.failure or failing.failure
    execution.visits[failing.visit].failure = failing.failure
    execution.holds = [hold for hold in execution.holds if hold[0] not in scope.open]
    for visit_id in scope.open:
        visit = execution.visits[visit_id]
        visit.stopping, visit.awaits_evidence = True, failing.awaits_evidence
        _reindex(execution, visit)


@_applies(events.VisitStarted)
def _visit_started(execution: Execution, started: events.VisitStarted) -> None:
    inputs = [_store(execution, Item({}, 2))] if started.closing else started.inputs
    visit = Visit(
        started.visit,
        started.scope,
        started.node,
        started.at,
        inputs,
        started.ports,
        started.width,
        started.concurrency,
        started.closing,
    )
    _open(execution, visit)
    _reindex(execution, visit)


@_applies(events.VisitSkipped)
def _visit_skipped(execution: Execution, skipped: events.VisitSkipped) -> None:
    if skipped.visit not in execution.visits:
        _open(execution, Visit(skipped.visit, skipped.scope, skipped.node, skipped.at, []))
    visit = execution.visits[skipped.visit]
    visit.skip = skipped.skip
    _close(execution, visit, skipped.at)


@_applies(events.VisitFinished)
def _visit_finished(execution: Execution, finished: events.VisitFinished) -> None:
    visit = execution.visits[finished.visit]
    visit.sort_outputs()
    _close(execution, visit, finished.at)


@_applies(events.UnitComputed)
def _unit_computed(execution: Execution, computed: events.UnitComputed) -> None:
    visit = execution.visits[computed.visit]
    _answer(execution, visit, visit.take(computed.unit), computed.answer)


@_applies(events.UnitRejected)
def _unit_rejected(execution: Execution, rejected: events.UnitRejected) -> None:
    visit = execution.visits[rejected.visit]
    unit = visit.take(rejected.unit)
    unit.failures = dict(rejected.failures)
    _move(execution, visit, unit, "failed")


@_applies(events.ItemsLetGo)
def _items_let_go(execution: Execution, let_go: events.ItemsLetGo) -> None:
    visit, unit = _unit(execution, let_go.visit, let_go.unit)
    _emit(execution, visit, let_go.emissions)
    visit.dropped |= let_go.how == "dropped"
    execution.incomplete |= visit.dropped
    failures, visit.let_go = unit.failures or {}, visit.let_go or {}
    for position in let_go.positions:
        visit.let_go[position] = failures.pop(position)
    _narrow(unit, [position for position in unit.positions if position not in visit.let_go])
    _move(execution, visit, unit, "failed" if failures else "due" if unit.positions else None)


@_applies(events.UnitHeld)
def _unit_held(execution: Execution, held: events.UnitHeld) -> None:
    _move(execution, *_unit(execution, held.visit, held.unit), "held")


@_applies(events.UnitResumed)
def _unit_resumed(execution: Execution, resumed: events.UnitResumed) -> None:
    visit, unit = _unit(execution, resumed.visit, resumed.unit)
    if resumed.ruling == "retry":
        unit.tries = 0
    else:
        unit.ruling = resumed.ruling
    _move(execution, visit, unit, "due" if resumed.ruling == "retry" else "failed")


@_applies(events.UnitAbandoned)
def _unit_abandoned(execution: Execution, abandoned: events.UnitAbandoned) -> None:
    _move(execution, *_unit(execution, abandoned.visit, abandoned.unit), "abandoned")


@_applies(events.ReconciliationRequired)
def _reconciliation_required(execution: Execution, required: events.ReconciliationRequired) -> None:
    _move(execution, *_unit(execution, required.visit, required.unit), "unknown")


@_applies(AttemptStarted)
def _attempt_started(execution: Execution, started: AttemptStarted) -> None:
    visit = execution.visits[started.visit]
    unit = visit.take(started.unit)
    unit.tries += 1
    execution.attempts[started.attempt] = Attempt.begun_by(
        started, unit.generation, execution.owner
    )
    execution.open_attempts[started.attempt] = None
    execution.next_attempt = started.attempt + 1
    _reindex(execution, visit)


@_applies(OutcomeSucceeded)
def _outcome_succeeded(execution: Execution, succeeded: OutcomeSucceeded) -> None:
    visit, unit = _determine(execution, succeeded)
    _answer(execution, visit, unit, succeeded.answer)


@_applies(OutcomeFailed)
def _outcome_failed(execution: Execution, failed: OutcomeFailed) -> None:
    _fail(execution, *_determine(execution, failed), failed.failure, failed.free_retry)


@_applies(OutcomeUnknown)
def _outcome_unknown(execution: Execution, unknown: OutcomeUnknown) -> None:
    visit, unit = _determine(execution, unknown)
    unit.doubts += (unknown.attempt,)
    _fail(execution, visit, unit, unknown.failure, unknown.free_retry)


@_applies(EvidenceNoted)
def _evidence_noted(execution: Execution, noted: EvidenceNoted) -> None:
    execution.outcomes[noted.attempt] = outcome.evolve(execution.outcomes[noted.attempt], noted)


@_applies(WaitpointOpened)
def _waitpoint_opened(execution: Execution, opened: WaitpointOpened) -> None:
    execution.waitpoints[opened.waitpoint] = Waitpoint.opened_by(opened)
    execution.next_waitpoint = opened.waitpoint + 1
    heapq.heappush(execution.deadlines, (opened.deadline, opened.waitpoint))
    visit, unit = _unit(execution, opened.visit, opened.unit)
    unit.waitpoint = opened.waitpoint
    _move(execution, visit, unit, "pacing" if opened.kind == "retry_after" else "waiting")


@_applies(WaitpointResolved)
def _waitpoint_resolved(execution: Execution, resolved: WaitpointResolved) -> None:
    parked, deadlines = execution.waitpoints[resolved.waitpoint], execution.deadlines
    waitpoint.evolve(parked, resolved)
    while deadlines and execution.waitpoints[deadlines[0][1]].resolution:
        heapq.heappop(deadlines)
    visit, unit = _unit(execution, parked.visit, parked.unit)
    unit.waitpoint = None
    _move(execution, visit, unit, "due")


def _determine(execution: Execution, determination: Determination) -> tuple[Visit, Unit]:
    attempt = execution.attempts[determination.attempt]
    attempt.end(determination.at)
    execution.open_attempts.pop(attempt.id, None)
    known = outcome.evolve(execution.outcomes.get(attempt.id), determination)
    execution.outcomes[attempt.id] = known
    visit, unit = _unit(execution, attempt.visit, attempt.unit)
    if known.basis is not None:
        if unit.state == "unknown":
            del execution.unknown[unit.doubts[-1]]
            visit.move(unit, "abandoned")
        # A person speaks for the whole action execution; a late result, for its own attempt.
        unit.doubts = () if known.asserted else tuple(a for a in unit.doubts if a != attempt.id)
    return visit, unit


def _answer(execution: Execution, visit: Visit, unit: Unit, answer: Answer) -> None:
    _emit(execution, visit, answer.emissions)
    if remarks := answer.remarks:
        visit.remarks.append(remarks)
        visit.spoiled = visit.spoiled or remarks.spoiled
        execution.incomplete |= remarks.incomplete
    if answer.failures:
        unit.failures = dict(answer.failures)
        _narrow(unit, sorted(answer.failures))
    _move(execution, visit, unit, "failed" if answer.failures else None)
    if visit.finished_at is not None:
        visit.sort_outputs()


def _fail(execution: Execution, visit: Visit, unit: Unit, why: Failure, free_retry: bool) -> None:
    unit.failures = dict.fromkeys(unit.positions, why)
    unit.tries -= free_retry
    _move(execution, visit, unit, "due" if free_retry else "failed")


def _narrow(unit: Unit, positions: list[int]) -> None:
    unit.generation += len(positions) < len(unit.positions)
    unit.positions = positions


def _emit(execution: Execution, visit: Visit, emissions: list[Emission]) -> None:
    execution.stored_bytes += _BYTES_PER_EMISSION * len(emissions)
    for position, output, item in emissions:
        number = item if isinstance(item, int) else _store(execution, item)
        visit.emitted.append((position, output, number))


def _store(execution: Execution, item: Item) -> int:
    number = execution.next_item
    execution.items[number] = item
    execution.next_item += 1
    execution.stored_bytes += item.size_bytes
    return number


def _unit(execution: Execution, visit_id: int, unit_id: int) -> tuple[Visit, Unit]:
    visit = execution.visits[visit_id]
    return visit, visit.units[unit_id]


def _move(execution: Execution, visit: Visit, unit: Unit, state: UnitState | None) -> None:
    if unit.state == "held" and not visit.stopping:
        execution.holds.remove((visit.id, unit.id))
    if state == "held":
        execution.holds.append((visit.id, unit.id))
    elif state == "unknown":
        execution.unknown[unit.doubts[-1]] = None
    elif state is not None and visit.finished_at is not None:
        state = "abandoned"  # what is learnt after the end is only recorded
    visit.move(unit, state)
    _reindex(execution, visit)


def _open(execution: Execution, visit: Visit) -> None:
    scope = execution.scopes[visit.scope]
    execution.visits[visit.id] = visit
    execution.next_visit = visit.id + 1
    scope.visits[visit.node] = visit.id
    scope.open[visit.id] = None
    execution.idle_scopes.pop(scope.id, None)


def _close(execution: Execution, visit: Visit, at: float) -> None:
    scope = execution.scopes[visit.scope]
    visit.finished_at = at
    del scope.open[visit.id]
    if not scope.open:
        execution.idle_scopes[scope.id] = None
    execution.untidy_visits.pop(visit.id, None)
    execution.startable_visits.pop(visit.id, None)


def _reindex(execution: Execution, visit: Visit) -> None:
    if visit.needs_tidying():
        execution.untidy_visits[visit.id] = None
    else:
        execution.untidy_visits.pop(visit.id, None)
    if visit.can_start():
        execution.startable_visits[visit.id] = None
    else:
        execution.startable_visits.pop(visit.id, None)
