"""Drawing the view of each visit."""

from collections import Counter, defaultdict
from itertools import islice

from ...domain.attempt import Attempt
from ...domain.execution.state import Execution
from ...domain.execution.visit import Skip, Visit
from ...domain.failures import Failure
from ...domain.values import JsonObject, copy
from .sample import sample_of
from .shapes import (
    AttemptView,
    EvidenceView,
    PredicateView,
    VerdictView,
    VisitStatus,
    VisitView,
    instant,
)

# Without `full`, a visit shows this many verdicts and attempts, and any that need a second look.
SHOWN = 20


def visit_views(execution: Execution, full: bool) -> list[VisitView]:
    attempts: defaultdict[int, list[Attempt]] = defaultdict(list)
    for attempt in execution.attempts.values():
        attempts[attempt.visit].append(attempt)
    return [
        _visit_view(execution, visit, attempts[visit.id], full)
        for visit in execution.visits.values()
        # A node that closed the books was first passed over; that is not worth showing twice.
        if not (visit.skip and execution.scopes[visit.scope].visits[visit.node] != visit.id)
    ]


def _visit_view(
    execution: Execution, visit: Visit, attempts: list[Attempt], full: bool
) -> VisitView:
    emitted = sorted(visit.emitted, key=lambda emission: emission[0])
    sample, sample_cut = sample_of([execution.items[number] for _, _, number in emitted[:4]])
    outcomes = [execution.outcomes.get(attempt.id) for attempt in attempts]
    failures, error = _failures(visit)
    timers = [unit.waitpoint for unit in visit.units.values() if unit.waitpoint is not None]
    outputs: dict[str, list[JsonObject]] = {}
    for _, output, number in emitted if full else ():
        outputs.setdefault(output, []).append(copy(execution.items[number].data))
    return VisitView(
        id=visit.id,
        node=visit.node,
        status=_status(visit, failures),
        skip_reason=visit.skip.reason if visit.skip else None,
        message=_in_words(execution, visit, visit.skip) if visit.skip else visit.message,
        error=error,
        started_at=instant(visit.started_at),
        duration_seconds=_elapsed(visit.started_at, visit.finished_at),
        retry_at=instant(min(execution.waitpoints[n].deadline for n in timers)) if timers else None,
        items_in=len(visit.inputs),
        items_failed=failures,
        counts=dict(Counter(output for _, output, _ in emitted)),
        incomplete=visit.dropped or any(each.incomplete for each in visit.remarks),
        asserted=any(known.asserted for known in outcomes if known),
        verdicts=_verdicts(visit, None if full else SHOWN),
        attempt_count=len(attempts),
        attempts=[
            _attempt_view(execution, attempt)
            for index, (attempt, known) in enumerate(zip(attempts, outcomes, strict=True))
            if full
            or index >= len(attempts) - SHOWN
            or attempt.id in execution.unknown
            or (known and known.evidence)
        ],
        sample=sample,
        sample_cut=sample_cut,
        inputs=[copy(execution.items[n].data) for n in visit.inputs] if full else None,
        outputs=outputs if full else None,
    )


def _failures(visit: Visit) -> tuple[int, Failure | None]:
    """How many items are known to have failed for good, and the failure to show."""
    final = list((visit.let_go or {}).values())
    passing: list[Failure] = []
    for unit in visit.units.values():
        settled = unit.state in ("abandoned", "held")
        (final if settled else passing).extend((unit.failures or {}).values())
    return len(final), visit.failure or visit.spoiled or next(iter(final + passing), None)


def _status(visit: Visit, failures: int) -> VisitStatus:
    if visit.skip:
        return "skipped"
    if visit.unknown:
        return "unknown"
    if visit.finished_at is None:
        states = {unit.state for unit in visit.units.values()}
        if "held" in states:
            return "paused"
        return "waiting" if states and states <= {"waiting", "pacing"} else "running"
    if visit.failure or visit.spoiled or (failures and failures == len(visit.inputs)):
        return "failed"
    if visit.units or visit.cursor < len(visit.inputs):
        return "cancelled"
    return "halted" if visit.halted and not visit.emitted else "completed"


def _in_words(execution: Execution, visit: Visit, skip: Skip) -> str:
    behind = skip.behind and execution.visit_of(execution.scopes[visit.scope], skip.behind)
    said = f": {behind.message}" if behind and behind.message else ""
    match skip.reason:
        case "no_input" if skip.behind:
            return f"{skip.behind!r} sent no items this way{said}"
        case "no_input":
            return "this run did not start here, and nothing leads here"
        case "upstream_skipped":
            return "every node that leads here was skipped"
        case "upstream_failed":
            return f"the run failed at {skip.behind!r} first"
        case "branch_halted":
            return f"{skip.behind!r} stopped this branch{said}"
        case "cancelled":
            return "the run was cancelled first"


def _verdicts(visit: Visit, most: int | None) -> list[VerdictView]:
    judged = ((each, verdict) for each in visit.remarks for verdict in each.verdicts)
    return [
        VerdictView(
            verdict.position,
            verdict.held,
            list(map(PredicateView, remarks.conditions[verdict.condition], verdict.predicates)),
        )
        for remarks, verdict in islice(judged, most)
    ]


def _attempt_view(execution: Execution, attempt: Attempt) -> AttemptView:
    known = execution.outcomes.get(attempt.id)
    return AttemptView(
        id=attempt.id,
        item=attempt.unit,
        effect=attempt.effect,
        idempotency_key=attempt.idempotency_key(execution.charter.id),
        worker=attempt.worker,
        started_at=instant(attempt.started_at),
        duration_seconds=_elapsed(attempt.started_at, attempt.ended_at),
        outcome=known.verdict if known else None,
        error=known.failure if known else None,
        failed_items=known.failed_items if known else 0,
        asserted=bool(known and known.asserted),
        contradicted=bool(known and known.contradicted),
        evidence=[
            EvidenceView(each.source, each.by, each.happened, each.note, instant(each.at))
            for each in (known.evidence if known else ())
        ],
    )


def _elapsed(start: float, end: float | None) -> float | None:
    return None if end is None else round(max(end - start, 0.0), 6)
