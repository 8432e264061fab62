"""Decisions about attempts: results, late results, takeovers, and what a person has found."""

from ... import limits, outcome, waitpoint
from ...attempt import Attempt, Doubtful, Failed, Lost, Report, Succeeded
from ...events import Event
from ...failures import Failure, storable
from ...items import Answer, Remarks
from ...outcome import Evidence, EvidenceNoted, OutcomeFailed, OutcomeSucceeded, OutcomeUnknown
from ...refusals import Conflict, InvalidInput, NotFound, listed
from ...usage import Usage, UsageRecorded, beyond
from ..commands import Reconcile
from ..events import ExecutionClaimed, ReconciliationRequired
from ..state import Execution
from ..visit import Visit

# Many attempts die with one worker. One that has been there twice runs alone from then on.
SUSPECTED_AFTER_CRASHES = 2
BLAMED_AFTER_CRASHES = 4


def decide_claim(execution: Execution, worker: str, at: float) -> list[Event]:
    """Take the execution over. Writing this fences whoever had it, whose attempts are lost."""
    events: list[Event] = [ExecutionClaimed(worker)]
    for number in execution.open_attempts:
        attempt = execution.attempts[number]
        visit = execution.visits[attempt.visit]
        report: Report = Lost()
        if (crashes := visit.units[attempt.unit].crashes + 1) >= BLAMED_AFTER_CRASHES:
            message = f"{crashes} workers died while running {visit.node!r}, the last two alone"
            report = Doubtful(Failure("error", visit.node, message))
        events += record(execution, number, report, at)
    return events


def unknown_attempt(execution: Execution, attempt_id: int | None) -> Attempt:
    """The attempt that a person means to reconcile. It need not be named if it is the only one."""
    choices = listed(map(str, execution.unknown))
    if not execution.unknown:
        raise Conflict(f"run {execution.charter.id} has no unknown outcome to settle")
    if attempt_id is None and len(execution.unknown) > 1:
        raise InvalidInput(f"several outcomes are unknown; name one of the attempts {choices}")
    if attempt_id is not None and attempt_id not in execution.unknown:
        refusal = Conflict if 0 <= attempt_id < execution.next_attempt else NotFound
        raise refusal(f"attempt {attempt_id} has no unknown outcome; these have: {choices}")
    return execution.attempts[next(iter(execution.unknown)) if attempt_id is None else attempt_id]


def within_limits(execution: Execution, visit: Visit, answer: Answer) -> Answer:
    """The answer, or in its place the record that it was too much to keep."""
    if len(visit.emitted) + len(answer.emissions) > limits.ITEMS_PER_VISIT:
        message = f"it gave more than the limit of {limits.ITEMS_PER_VISIT:,} items"
    elif execution.stored_bytes > limits.EXECUTION_BYTES:
        message = f"the run's items are over the limit of {limits.in_mib(limits.EXECUTION_BYTES)}"
    else:
        return answer
    return Answer([], answer.failures, Remarks(spoiled=Failure("limit", visit.node, message)))


def record(execution: Execution, attempt_id: int, report: Report, at: float) -> list[Event]:
    attempt = execution.attempts.get(attempt_id)
    if attempt is None:  # settled so long ago that a snapshot has left it out
        return []
    visit = execution.visits[attempt.visit]
    if isinstance(report, Succeeded):
        answer = within_limits(execution, visit, report.answer)
        report = report if answer is report.answer else Succeeded(answer)
    if attempt.ended_at is not None:
        return _late_report(execution, attempt, report, at)
    first = outcome.decide_first(attempt, report, visit.node, at)
    if isinstance(first, OutcomeUnknown) and (attempt.effect == "once" or visit.stopping):
        return [first, ReconciliationRequired(visit.id, attempt.unit)]
    return [first]


def record_usage(execution: Execution, attempt_id: int, total: Usage, at: float) -> list[Event]:
    attempt = execution.attempts.get(attempt_id)
    more = beyond(total, attempt.usage or {}) if attempt else None
    return [UsageRecorded(attempt_id, more, at)] if more else []


def happened_after_all(
    execution: Execution, attempt: Attempt, answer: Answer, evidence: Evidence
) -> list[Event]:
    """Whatever was planned for its unit, doing it again would now be a repeat."""
    unit = execution.visits[attempt.visit].units.get(attempt.unit)
    if unit is None or unit.state == "active" or unit.generation != attempt.generation:
        return [EvidenceNoted(attempt.id, evidence)]
    succeeded = OutcomeSucceeded(attempt.id, answer, evidence.at, evidence)
    if unit.waitpoint is None:
        return [succeeded]
    return [waitpoint.decide_close(execution.waitpoints[unit.waitpoint], evidence.at), succeeded]


def _late_report(execution: Execution, attempt: Attempt, report: Report, at: float) -> list[Event]:
    evidence = outcome.late_evidence(attempt, execution.outcomes[attempt.id], report, at)
    if evidence is None:
        return []
    if isinstance(report, Succeeded):
        return happened_after_all(execution, attempt, report.answer, evidence)
    visit = execution.visits[attempt.visit]
    unit = visit.units.get(attempt.unit)
    is_the_one_doubt = unit and unit.state == "unknown" and unit.doubts == (attempt.id,)
    if evidence.happened is None or not is_the_one_doubt:
        return [EvidenceNoted(attempt.id, evidence)]
    if isinstance(report, Failed):
        return [OutcomeFailed(attempt.id, report.failure, at, evidence=evidence)]
    never_called = Failure("unavailable", visit.node, evidence.note, retryable=True)
    return [OutcomeFailed(attempt.id, never_called, at, free_retry=True, evidence=evidence)]


def reconcile(execution: Execution, command: Reconcile, at: float) -> list[Event]:
    attempt = unknown_attempt(execution, command.attempt)
    visit, finding = execution.visits[attempt.visit], command.finding
    evidence = Evidence("person", command.by, isinstance(finding, Answer), command.reason, at)
    if isinstance(finding, Answer):
        answer = within_limits(execution, visit, finding)
        return [OutcomeSucceeded(attempt.id, answer, at, evidence)]
    message = storable(f"{command.by} found that it did not happen: {command.reason}")
    failure = Failure("error", visit.node, message)
    return [OutcomeFailed(attempt.id, failure, at, finding == "retry", evidence)]
