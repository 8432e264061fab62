"""One attempt at a handler: calling it, timing it, and saying what came of it."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import replace
from typing import Any

from ...domain.attempt import Attempt, Doubtful, Failed, Report, Succeeded
from ...domain.definition.node_types import CAN_BE_UNKNOWN
from ...domain.failures import Failure, root_cause, storable
from ...domain.items import Answer, Remarks
from ..nodes.answers import AnswerBuilder
from ..nodes.context import ActionContext, Input
from ..nodes.replies import ActionFailed, ActionInDoubt, ResultUnusable
from ..nodes.station import Station
from ..ports import Alarm, Ports

log = logging.getLogger("enactor")

# Told of each report, and whether the handler has ended. A handler that was given up on is
# reported twice: when it is given up on, and when it ends, with a late result or None.
Listener = Callable[["Call", Report | None, bool], None]


class Call:
    __slots__ = (
        "_alarm",
        "_inputs",
        "_listener",
        "_params",
        "_task",
        "attempt",
        "context",
        "permit",
        "station",
        "suspect",
    )

    def __init__(
        self,
        attempt: Attempt,
        station: Station,
        inputs: Sequence[Input],
        params: Any,
        context: ActionContext,
        listener: Listener,
    ) -> None:
        self.attempt, self.station, self.context = attempt, station, context
        self._inputs, self._params, self._listener = inputs, params, listener
        self.permit: str | None = None
        self.suspect = False
        self._alarm: Alarm | None = None
        self._task: asyncio.Task[None] | None = None

    def launch(self, ports: Ports) -> None:
        if self.station.node.is_async:
            self._task = asyncio.get_running_loop().create_task(self._await(), context=Context())
        else:
            ports.threads.run(self._block).add_done_callback(lambda done: self._end(done.result()))
        if (seconds := self.context.timeout_seconds) is not None:
            self._alarm = ports.clock.alarm(ports.clock.now() + seconds, self._time_out)

    def give_up(self, report: Report | None) -> None:
        """Stop waiting for the handler. A coroutine is cancelled; a thread can only be told."""
        if self.context.cancelled:
            return
        self.context.cancelled = True
        if self._task is not None:
            # On the next turn of the loop, so that a task which has yet to begin still ends itself.
            self._task.get_loop().call_soon(self._task.cancel)
        self._listener(self, report, False)

    def _time_out(self) -> None:
        message = f"it did not answer within {self.context.timeout_seconds:g} s"
        self.give_up(Doubtful(Failure("timeout", self.station.key, message, retryable=True)))

    async def _await(self) -> None:
        try:
            report = self._report_of(await self.station.node.call(self._params, self.context))
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            report = self._report_of_error(error)
        self._end(report)

    def _block(self) -> Report:
        try:
            returned = self.station.node.call(self._params, self.context)
            if inspect.iscoroutine(returned):
                returned.close()
                raise TypeError("the handler returned a coroutine; declare it with `async def`")
            return self._report_of(returned)
        except BaseException as error:
            return self._report_of_error(error)

    def _end(self, report: Report) -> None:
        if self._alarm is not None:
            self._alarm.cancel()
        worthless = self.context.cancelled and self.attempt.effect not in CAN_BE_UNKNOWN
        self._listener(self, None if worthless else report, True)

    def _report_of(self, returned: object) -> Report:
        effect = self.attempt.effect
        wrote = effect != "pure" and effect != "read"
        builder = AnswerBuilder(self.station.target, self._inputs, wrote=wrote)
        if self.station.node.traits.batch:
            builder.answer_batch(returned)
        else:
            builder.answer(0, returned)
        if builder.remarks.spoiled and effect == "transactional":
            return Failed(builder.remarks.spoiled)  # it is rolled back, so it did not happen
        failures = builder.failures
        if len(failures) == len(self._inputs) and len(set(failures.values())) == 1:
            return Failed(failures[self._inputs[0].position])
        return Succeeded(builder.build())

    def _report_of_error(self, error: BaseException) -> Report:
        key = self.station.key
        match error:
            case ActionFailed():
                return Failed(error.at(key))
            case ResultUnusable() if self.attempt.effect in CAN_BE_UNKNOWN:
                return Succeeded(Answer([], None, Remarks(spoiled=error.at(key))))
            case ResultUnusable():
                return Failed(error.at(key))
            case ActionInDoubt():
                return Doubtful(replace(error.at(key), retryable=True), over=not error.under_way)
        if not self.context.cancelled:
            log.info("node %r of run %s raised", key, self.context.execution_id, exc_info=error)
        # Cancelling a coroutine stops neither a thread that it awaits nor a server that it called.
        cut_off = self.context.cancelled and self.station.node.is_async
        failure = Failure("error", key, storable(root_cause(error)), retryable=True)
        return Doubtful(failure, over=not cut_off)
