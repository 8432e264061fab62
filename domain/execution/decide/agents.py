"""Decisions about the attempts that agents make on other machines."""

from collections.abc import Iterator

from ... import limits, remote
from ...attempt import Attempt, AttemptStarted, Doubtful, Lost, Report
from ...events import Event
from ...failures import Failure
from ...refusals import Conflict, InvalidInput, NotFound
from ...waitpoint import WaitpointResolved, decide_close
from ..commands import ClaimOffer, HearAgent
from ..state import Execution
from . import results


def claim(execution: Execution, command: ClaimOffer, at: float) -> Iterator[Event]:
    if command.waitpoint not in execution.open_waits:
        raise Conflict("this work is no longer on offer")
    parked = execution.waitpoints[command.waitpoint]
    offer, number = parked.terms.offer, execution.next_attempt
    assert offer is not None, "only an offer is claimed"
    if execution.paused or not command.permitted:
        yield decide_close(parked, at)  # the flow offers it again once it may
        return
    yield WaitpointResolved(parked.id, "answered", at, by=command.actor)
    yield AttemptStarted(number, parked.visit, parked.unit, offer.effect, at)
    yield remote.AttemptLeased(number, parked.id, command.actor, command.agent, offer, at)


def claimed_attempt(execution: Execution, number: int, actor: str) -> Attempt:
    attempt = execution.attempts.get(number)
    if attempt is None or attempt.claimant != actor:
        raise NotFound(f"{actor} has claimed no attempt {execution.charter.id}-{number}")
    return attempt


def hear(execution: Execution, word: HearAgent, at: float) -> Iterator[Event]:
    attempt = claimed_attempt(execution, word.attempt, word.actor)
    known = len(attempt.transcript)
    room = limits.TRANSCRIPT_CHARACTERS - known
    if word.offset is not None and word.offset > known and room:
        raise InvalidInput(f"the transcript has {known:,} characters, so `offset` leaves a gap")
    repeated = 0 if word.offset is None else max(known - word.offset, 0)
    if text := word.transcript[repeated : repeated + room]:
        yield remote.Transcribed(attempt.id, text, at)
    yield from results.record_usage(execution, attempt.id, word.usage, at)
    if word.report is not None:
        yield from results.record(execution, attempt.id, word.report, at)
    elif attempt.id in execution.leased:
        yield remote.LeaseRenewed(attempt.id, at)


def end_lapsed_leases(execution: Execution, now: float) -> Iterator[Event]:
    for number, lease in [each for each in execution.leased.items() if each[1].deadline <= now]:
        attempt = execution.attempts[number]
        visit = execution.visits[attempt.visit]
        report: Report = Lost()
        if lease.deadline == lease.timeout_at:
            message = f"it did not answer within {lease.offer.timeout_seconds:g} s"
            report = Doubtful(Failure("timeout", visit.node, message, retryable=True))
        else:
            yield remote.LeaseLapsed(number)
            if (crashes := visit.units[attempt.unit].crashes) >= results.BLAMED_AFTER_CRASHES:
                message = f"{crashes} agents fell silent while running {visit.node!r}"
                report = Doubtful(Failure("error", visit.node, message))
        yield from results.record(execution, number, report, now)
