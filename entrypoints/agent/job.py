"""One assignment, from its first heartbeat to its report."""

import asyncio
import logging
from typing import Any

from ...application.nodes.replies import ActionFailed, HandlerVerdict, ResultUnusable
from ...application.views.remote import Assignment, Pulse
from ...domain.failures import root_cause, storable
from ...domain.refusals import InvalidInput, Refusal
from ...domain.usage import in_units
from ...domain.values import admit
from .client import Client
from .context import AgentContext
from .tasks import Task

log = logging.getLogger("enactor.agent")

RETRY_SECONDS = 1.0
_BEAT_AT_LEAST_SECONDS = 10.0  # so that a cancel is soon known
_LOOK_FOR_NEWS_SECONDS = 0.5

_Report = dict[str, Any]


class Job:
    def __init__(self, client: Client, assignment: Assignment, task: Task) -> None:
        self._client, self._assignment, self._task = client, assignment, task
        self._context, self._stop = AgentContext(assignment), asyncio.Event()

    def stop(self) -> None:
        self._context.cancelled = True
        self._stop.set()

    async def run(self) -> None:
        pulse = await self._beat()  # as a worker checks its lease just before the call
        report: _Report = {"outcome": "not_started"}
        if pulse and pulse.held and not self._stop.is_set():
            beating = asyncio.create_task(self._keep_beating())
            try:
                report = await self._perform()
            finally:
                beating.cancel()
        log.info("%s %s: %s", self._assignment.task, self._assignment.id, report["outcome"])
        await self._deliver(report)

    async def _perform(self) -> _Report:
        try:
            result = await self._task(self._assignment, self._context, self._stop)
        except HandlerVerdict as verdict:
            return _report_of(verdict)
        except Exception as error:
            self._context.log.exception("the task raised")
            return {"outcome": "unknown", "message": storable(root_cause(error))}
        try:
            return {"outcome": "succeeded", "result": admit(result, "the result")[0]}
        except InvalidInput as unfit:
            return _report_of(ResultUnusable(str(unfit), kind=unfit.kind))

    async def _keep_beating(self) -> None:
        """A lost lease does not stop the task: its result can still settle what is unknown."""
        now = asyncio.get_running_loop().time
        every, last = min(self._assignment.lease_seconds / 3, _BEAT_AT_LEAST_SECONDS), now()
        while True:
            await asyncio.sleep(min(every / 2, _LOOK_FOR_NEWS_SECONDS))
            if self._context.transcript.has_news or now() - last >= every:
                began = now()
                last = began if await self._beat() else last

    async def _beat(self) -> Pulse | None:
        transcript, usage = self._context.transcript, in_units(self._context.usage)
        text, offset = transcript.unsent()
        try:
            pulse = await self._client.heartbeat(
                self._assignment.id, transcript=text, offset=offset, usage=usage
            )
        except Refusal as error:
            log.warning("%s: a heartbeat failed: %s", self._assignment.id, error)
            return None
        transcript.note_stored(pulse.transcript_characters)
        if pulse.cancelled:
            self.stop()
        return pulse

    async def _deliver(self, report: _Report) -> None:
        """It tries for as long as the process lives, since nobody else knows what happened."""
        while True:
            if self._context.transcript.has_news:
                await self._beat()
            try:
                usage = in_units(self._context.usage)
                return await self._client.report(self._assignment.id, **report, usage=usage)
            except Refusal as error:
                log.warning("%s: its report was not taken: %s", self._assignment.id, error)
                if isinstance(error, InvalidInput):
                    if report["outcome"] != "succeeded":
                        return None
                    report = _report_of(ResultUnusable(str(error)))
            await asyncio.sleep(RETRY_SECONDS)


def _report_of(verdict: HandlerVerdict) -> _Report:
    outcome = "failed" if isinstance(verdict, ActionFailed) else "unknown"
    return {
        "outcome": "unusable" if isinstance(verdict, ResultUnusable) else outcome,
        "message": storable(str(verdict)),
        "kind": verdict.kind,
        "retryable": verdict.retryable,
        "retry_after": verdict.retry_after_seconds,
    }
