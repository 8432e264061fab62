"""What a driver does about doubts: asking probes, and telling the host."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import Context
from functools import partial
from typing import Any, Literal

from ...domain.execution.commands import Command, NoteHostTold, ReportProbe
from ...domain.execution.decide import probing
from ...domain.failures import root_cause, storable
from ...domain.items import Answer
from ...domain.outcome import HostTold
from ..nodes.answers import AnswerBuilder
from ..nodes.catalog import Catalog
from ..nodes.context import ActionContext, Input
from ..nodes.contract import Callback
from ..nodes.replies import CannotTell, DidNotHappen, Happened
from ..nodes.station import Program, Station
from ..ports import Ports
from ..streams import Stream
from ..views.outcomes import DoubtViews
from ..views.shapes import UnknownOutcome

log = logging.getLogger("enactor")

_AT_ONCE = 8
_TIMEOUT_SECONDS = 30.0
_HOOK_PAUSES_SECONDS = (0.1, 1.0, None)

_Job = tuple[str, int]  # "probe" or "hook", and the attempt


class Inquiries:
    def __init__(
        self, ports: Ports, program: Program, catalog: Catalog, post: Callable[[Command], None]
    ) -> None:
        self._ports, self._program, self._catalog, self._post = ports, program, catalog, post
        self._staged: dict[_Job, Callable[[], Awaitable[Command]]] = {}
        self._flying: dict[_Job, asyncio.Task[None]] = {}

    @property
    def count(self) -> int:
        return len(self._staged) + len(self._flying)

    @property
    def has_room(self) -> bool:
        return self.count < _AT_ONCE

    def stage(self, stream: Stream, now: float) -> None:
        """Prepare what is due, to be launched once the doubt itself is stored."""
        execution = stream.execution
        for number in [number for number, due in execution.probes.items() if due <= now]:
            if self.has_room:
                if self._is_new(job := ("probe", number)):
                    self._staged[job] = self._prepare_probe(stream, number, now)
                stream.record([probing.ask(execution.attempts[number], now)])
        for number in list(execution.untold):
            contradicted = number in execution.contradicted
            hooks = self._catalog.hooks["contradiction" if contradicted else "unknown"]
            if contradicted and self._is_new(("hook", number)):
                log.error(
                    "run %s: the evidence on attempt %s conflicts", execution.charter.id, number
                )
            if not hooks:
                stream.record([HostTold(number)])
            elif self.has_room and self._is_new(job := ("hook", number)):
                view = DoubtViews(execution, self._program.revision, self._catalog).of(number)
                self._staged[job] = partial(self._tell, hooks, view)

    def launch(self) -> None:
        loop = asyncio.get_running_loop()
        while self._staged:
            job, work = self._staged.popitem()
            self._flying[job] = loop.create_task(self._perform(job, work), context=Context())

    def forget_staged(self) -> None:
        self._staged.clear()

    def abort(self) -> None:
        while self._flying:
            self._flying.popitem()[1].cancel()

    def _is_new(self, job: _Job) -> bool:
        return job not in self._flying and job not in self._staged

    async def _perform(self, job: _Job, work: Callable[[], Awaitable[Command]]) -> None:
        command = await work()
        self._flying.pop(job, None)
        self._post(command)

    def _prepare_probe(
        self, stream: Stream, number: int, now: float
    ) -> Callable[[], Awaitable[Command]]:
        execution = stream.execution
        attempt = execution.attempts[number]
        visit = execution.visits[attempt.visit]
        station, unit = self._program.stations[visit.place], visit.units[attempt.unit]
        inputs, params, failures = station.prepare(stream.lineage, visit, unit.positions)
        able = probing.still_able_to_act(execution, attempt, now)
        context = ActionContext(
            execution.charter, station.key, inputs, attempt, max(unit.tries, 1), _TIMEOUT_SECONDS
        )

        async def probe() -> Command:
            found: object = CannotTell("this worker's action has no probe for these params")
            try:
                if station.node.probe and not failures:
                    given = params if station.node.traits.batch else params[0]
                    found = await self._call(station.node.probe.ask, given, context)
                finding, note = _read(found, station, inputs)
            except Exception as error:
                finding, note = None, f"the probe raised {root_cause(error)}"
            return ReportProbe(number, finding, storable(note), able)

        return probe

    async def _tell(self, hooks: list[Callback], view: UnknownOutcome) -> Command:
        for hook in hooks:
            for pause in _HOOK_PAUSES_SECONDS:
                try:
                    await self._call(hook, view)
                    break
                except Exception:
                    log.exception("a hook failed on attempt %s of run %s", view.attempt, view.run)
                    await asyncio.sleep(pause or 0)
        return NoteHostTold(view.attempt, view.contradicted)

    async def _call(self, callback: Callback, *arguments: object) -> Any:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            if not callback.is_async:
                return await self._ports.threads.run(partial(callback, *arguments))
            try:
                return await callback(*arguments)
            except asyncio.CancelledError as cancelled:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
                raise RuntimeError("something that it awaited was cancelled") from cancelled


def _read(
    found: object, station: Station, inputs: list[Input]
) -> tuple[Answer | Literal["absent", "closed"] | None, str]:
    match found:
        case Happened():
            builder = AnswerBuilder(station.target, inputs, wrote=True)
            if station.node.traits.batch:
                builder.answer_batch(found.result)
            else:
                builder.answer(0, found.result)
            return builder.build(), "it happened"
        case DidNotHappen(closed=True):
            return "closed", "it did not happen, and the provider will refuse it"
        case DidNotHappen():
            return "absent", "it has not happened"
        case CannotTell():
            return None, str(found.why)
    return None, f"the probe gave {found!r:.60}, not Happened, DidNotHappen or CannotTell"
