"""The runners of one engine: at most one for each execution, and none for a parked one."""

import asyncio
from collections.abc import Callable, Sequence
from contextvars import Context
from typing import TypeVar

from ...domain.commands import Receipt
from ...domain.execution.decide import Command
from ...domain.execution.state import Execution
from ...domain.refusals import NotFound
from ..ports import Ports
from ..recent import Recent
from ..streams import Stream
from ..workflows import Workflows
from .runner import Letter, Runner
from .worker import Worker

_T = TypeVar("_T")


class Runners:
    def __init__(
        self, ports: Ports, workflows: Workflows, at_rest: Callable[[Execution], None]
    ) -> None:
        self.ports, self.workflows, self._at_rest = ports, workflows, at_rest
        self.worker: Worker | None = None
        # The few that parked last stay loaded, so that one which parks at every step loads once.
        self.parked = Recent[str, Stream](256)
        self._live: dict[str, Runner] = {}
        self._tasks: dict[Runner, asyncio.Task[None]] = {}

    @property
    def worker_id(self) -> str | None:
        return self.worker.id if self.worker else None

    def open(
        self, stream: Stream, receipts: Sequence[Receipt], view: Callable[[Execution], _T]
    ) -> asyncio.Future[_T]:
        """Store a new execution, with as much of its first work as can be done at once."""
        reply: asyncio.Future[_T] = asyncio.get_running_loop().create_future()
        self._runner(stream.execution.charter.id, stream).submit(
            Letter(None, reply, view, receipts)
        )
        return reply

    def send(
        self,
        run_id: str,
        command: Command,
        receipts: Sequence[Receipt],
        view: Callable[[Execution], _T],
        *,
        insistent: bool,
    ) -> asyncio.Future[_T]:
        reply: asyncio.Future[_T] = asyncio.get_running_loop().create_future()
        self._runner(run_id).submit(Letter(command, reply, view, receipts, insistent))
        return reply

    def summon(self, run_id: str) -> None:
        self._runner(run_id).summon()

    def get(self, run_id: str) -> Runner | None:
        return self._live.get(run_id)

    def all(self) -> list[Runner]:
        return list(self._live.values())

    async def close(self) -> None:
        """Drop what is left, which once the worker has stopped is only lingering handlers."""
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._live.clear()
        self._tasks.clear()

    def changed(self, execution: Execution) -> None:
        if execution.at_rest:
            self._at_rest(execution)
        if self.worker and not execution.owner and (execution.has_work or execution.deadlines):
            self.worker.look_for_work()

    def stopped_driving(self, run_id: str) -> None:
        if self.worker:
            self.worker.done_with(run_id)

    async def unclaim(self, run_id: str, owner: str | None) -> None:
        if self.worker:
            await self.ports.leases.unclaim(self.worker.id, [run_id], owner)

    def retire(self, runner: Runner) -> None:
        del self._live[runner.run_id], self._tasks[runner]
        self.stopped_driving(runner.run_id)

    @staticmethod
    def missing(run_id: object) -> NotFound:
        return NotFound(f"there is no run {run_id!r:.80}")

    def _runner(self, run_id: str, stream: Stream | None = None) -> Runner:
        if (runner := self._live.get(run_id)) is None:
            runner = self._live[run_id] = Runner(self, run_id, stream)
            # A fresh context, so that one caller's variables never reach another's work.
            task = asyncio.get_running_loop().create_task(runner.run(), context=Context())
            self._tasks[runner] = task
        return runner
