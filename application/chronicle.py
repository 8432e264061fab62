"""Telling logs and metrics what has been stored."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager

from ..domain.attempt import Attempt
from ..domain.events import Event
from ..domain.execution import events
from ..domain.execution.state import Charter, Execution
from ..domain.masking import masked
from ..domain.outcome import OutcomeFailed, OutcomeSucceeded, OutcomeUnknown
from ..domain.usage import UsageRecorded, in_units
from .ports import Attributes, Span, Telemetry

log = logging.getLogger("enactor.runs")

_VERDICTS = {OutcomeSucceeded: "succeeded", OutcomeFailed: "failed", OutcomeUnknown: "unknown"}


def log_ids(charter: Charter, **more: object) -> dict[str, object]:
    """For a record's `extra`."""
    return {"run_id": charter.id, "tenant": charter.tenant, "workflow": charter.workflow, **more}


def write_log(execution: Execution, stored: Sequence[Event]) -> None:
    if not (execution.unknown or execution.withdrawal or log.isEnabledFor(logging.INFO)):
        return

    def say(level: int, text: str, **more: object) -> None:
        said, charter = masked(text, execution.concealed), execution.charter
        ids = log_ids(charter, **more)
        log.log(level, "run %s of %s %s", charter.id, charter.workflow, said, extra=ids)

    for happened in stored:
        match happened:
            case events.ExecutionFinished() if failure := execution.failure:
                said = f"failed at {failure.node!r}: {failure.message!r}"
                say(logging.INFO, said, node=failure.node)
            case events.ExecutionFinished():
                say(logging.DEBUG, f"is {happened.ending}")
            case events.ReconciliationRequired():
                node = execution.visits[happened.visit].node
                say(logging.WARNING, f"has an unknown outcome at {node!r}", node=node)
            case events.AuthorityWithdrawn():
                say(logging.WARNING, f"has lost its authority: {happened.halt.reason}")


def attempt_span(
    telemetry: Telemetry, execution: Execution, action: str, attempt: Attempt
) -> AbstractContextManager[Span]:
    """In the trace of whoever started the run, on whichever worker it is made."""
    charter, node = execution.charter, execution.visits[attempt.visit].place
    ids: Attributes = {"tenant": charter.tenant, "workflow": charter.workflow, "run": charter.id}
    ids |= {"node": node, "attempt": attempt.id, "effect": attempt.effect}
    return telemetry.span(action, ids, charter.trace)


def count_start(telemetry: Telemetry, charter: Charter) -> None:
    telemetry.count("runs.started", 1, {"tenant": charter.tenant, "workflow": charter.workflow})


def measure(telemetry: Telemetry, execution: Execution, stored: Sequence[Event]) -> None:
    charter = execution.charter
    about: Attributes = {"tenant": charter.tenant, "workflow": charter.workflow}
    for happened in stored:
        match happened:
            case events.ExecutionStarted():
                count_start(telemetry, charter)
            case events.ExecutionFinished():
                seconds = happened.at - charter.created_at
                telemetry.time("run.duration", seconds, about | {"status": happened.ending})
            case OutcomeSucceeded() | OutcomeFailed() | OutcomeUnknown():
                attempt = execution.attempts[happened.attempt]
                if attempt.ended_at == happened.at:
                    node, outcome = execution.visits[attempt.visit].place, _VERDICTS[type(happened)]
                    which = about | {"node": node, "outcome": outcome}
                    telemetry.time("attempt.duration", happened.at - attempt.started_at, which)
            case UsageRecorded():
                for unit, amount in in_units(happened.usage).items():
                    telemetry.count("usage", amount, about | {"unit": unit})
