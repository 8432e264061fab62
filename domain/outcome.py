"""The Outcome aggregate: what is known of an attempt, on what evidence, and on whose word.

    (none) ──report──▶ succeeded | failed | unknown
    unknown ──late result, or a person──▶ succeeded | failed
    failed on a person's word ──late success──▶ succeeded, with the contradiction on record

Nothing else moves it. In particular, no amount of time turns `unknown` into a verdict.
"""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, assert_never

from .attempt import Attempt, Doubtful, Failed, Lost, Report, Succeeded
from .definition.node_types import CAN_BE_UNKNOWN
from .events import Event, event
from .failures import Failure
from .items import Answer

Verdict = Literal["succeeded", "failed", "unknown"]


@dataclass(frozen=True, slots=True)
class Evidence:
    """Something learnt about an attempt after it had ended."""

    source: Literal["late_result", "person"]
    by: str | None
    happened: bool
    note: str
    at: float


@event("outcome.succeeded")
class OutcomeSucceeded(Event):
    attempt: int
    answer: Answer
    at: float
    evidence: Evidence | None = None


@event("outcome.failed")
class OutcomeFailed(Event):
    attempt: int
    failure: Failure
    at: float
    free_retry: bool = False
    evidence: Evidence | None = None


@event("outcome.unknown")
class OutcomeUnknown(Event):
    attempt: int
    failure: Failure
    at: float
    free_retry: bool = False


@event("outcome.evidence_noted")
class EvidenceNoted(Event):
    attempt: int
    evidence: Evidence


Determination: TypeAlias = OutcomeSucceeded | OutcomeFailed | OutcomeUnknown


@dataclass(slots=True)
class Outcome:
    verdict: Verdict
    failure: Failure | None = None
    basis: Evidence | None = None  # None when the handler answered in time
    evidence: tuple[Evidence, ...] = ()
    failed_items: int = 0  # of a batch that succeeded for the others

    @property
    def asserted(self) -> bool:
        """Whether the verdict rests on a person's word."""
        return self.basis is not None and self.basis.source == "person"

    @property
    def contradicted(self) -> bool:
        return len({each.happened for each in self.evidence}) > 1


def decide_first(attempt: Attempt, report: Report, node: str, at: float) -> Determination:
    """What a report proves, which depends on the attempt's effect class."""
    match report:
        case Succeeded():
            return OutcomeSucceeded(attempt.id, report.answer, at)
        case Failed():
            return OutcomeFailed(attempt.id, report.failure, at)
        case Doubtful() if attempt.effect in CAN_BE_UNKNOWN:
            return OutcomeUnknown(attempt.id, report.failure, at)
        case Doubtful():
            return OutcomeFailed(attempt.id, report.failure, at)
        case Lost():
            when = "while the handler was running" if report.called else "before the call"
            failure = Failure("unavailable", node, f"the worker was lost {when}", retryable=True)
            if report.called and attempt.effect in CAN_BE_UNKNOWN:
                return OutcomeUnknown(attempt.id, failure, at, free_retry=True)
            return OutcomeFailed(attempt.id, failure, at, free_retry=True)
        case _:
            assert_never(report)


def late_evidence(attempt: Attempt, outcome: Outcome, report: Report, at: float) -> Evidence | None:
    """What a report adds to an outcome that exists already, if anything."""
    if outcome.verdict != "unknown" and not outcome.asserted:
        return None  # the same report again, or one about an attempt that changed nothing
    if any(each.source == "late_result" for each in outcome.evidence):
        return None
    match report:
        case Succeeded():
            return Evidence("late_result", attempt.worker, True, "the handler returned", at)
        case Failed():
            return Evidence("late_result", attempt.worker, False, report.failure.message, at)
        case Lost(called=False):
            return Evidence("late_result", attempt.worker, False, "it was never called", at)
    return None


def evolve(outcome: Outcome | None, happened: Determination | EvidenceNoted) -> Outcome:
    if isinstance(happened, OutcomeUnknown):
        return Outcome("unknown", happened.failure)
    basis = happened.evidence
    evidence = (*outcome.evidence, basis) if outcome and basis else ()
    if isinstance(happened, OutcomeSucceeded):
        return Outcome("succeeded", None, basis, evidence, len(happened.answer.failures or ()))
    if isinstance(happened, OutcomeFailed):
        return Outcome("failed", happened.failure, basis, evidence)
    assert outcome is not None, "evidence follows an outcome"
    return replace(outcome, evidence=evidence)
