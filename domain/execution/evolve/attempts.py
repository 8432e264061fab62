"""Appliers that route to the Attempt and Outcome aggregates."""

from ... import outcome
from ...attempt import Attempt, AttemptStarted
from ...outcome import Determination, EvidenceNoted, OutcomeFailed, OutcomeSucceeded, OutcomeUnknown
from ..state import Execution
from ..visit import Unit, Visit
from .changes import answer, applies, fail, reindex, unit_of


@applies(AttemptStarted)
def _started(execution: Execution, started: AttemptStarted) -> None:
    visit = execution.visits[started.visit]
    unit = visit.take(started.unit)
    unit.tries += 1
    visit.attempts.append(started.attempt)
    execution.attempts[started.attempt] = Attempt.begun_by(
        started, unit.generation, execution.owner
    )
    execution.open_attempts[started.attempt] = None
    execution.next_attempt = started.attempt + 1
    reindex(execution, visit)


@applies(OutcomeSucceeded)
def _succeeded(execution: Execution, succeeded: OutcomeSucceeded) -> None:
    visit, unit = _determine(execution, succeeded)
    answer(execution, visit, unit, succeeded.answer)


@applies(OutcomeFailed)
def _failed(execution: Execution, failed: OutcomeFailed) -> None:
    fail(execution, *_determine(execution, failed), failed.failure, failed.free_retry)


@applies(OutcomeUnknown)
def _unknown(execution: Execution, unknown: OutcomeUnknown) -> None:
    visit, unit = _determine(execution, unknown)
    unit.doubts += (unknown.attempt,)
    visit.doubted.append(unknown.attempt)
    execution.troubled_scopes[visit.scope] = None
    fail(execution, visit, unit, unknown.failure, unknown.free_retry)


@applies(EvidenceNoted)
def _evidence_noted(execution: Execution, noted: EvidenceNoted) -> None:
    execution.outcomes[noted.attempt] = outcome.evolve(execution.outcomes[noted.attempt], noted)


def _determine(execution: Execution, determination: Determination) -> tuple[Visit, Unit]:
    attempt = execution.attempts[determination.attempt]
    attempt.end(determination.at)
    execution.open_attempts.pop(attempt.id, None)
    known = outcome.evolve(execution.outcomes.get(attempt.id), determination)
    execution.outcomes[attempt.id] = known
    visit, unit = unit_of(execution, attempt.visit, attempt.unit)
    if known.basis is not None:
        if unit.state == "unknown":
            del execution.unknown[unit.doubts[-1]]
            visit.move(unit, "abandoned")
        # A person speaks for the whole action execution; a late result, for its own attempt.
        unit.doubts = () if known.asserted else tuple(a for a in unit.doubts if a != attempt.id)
    return visit, unit
