"""A simulated process, and the moments at which it can be stopped."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from .loop import SteppedLoop, Time

_T = TypeVar("_T")

# Where faults are aimed. A process also stops at the others, so that its work interleaves.
Target = Literal["before commit", "after commit", "before call", "after call"]
Point = Literal[Target, "read", "write", "wake-up"]


@dataclass(eq=False, slots=True)
class Moment:
    """Something that a process is about to do, or to learn."""

    process: "Process"
    point: Point
    about: str
    passed: asyncio.Future[None]
    held: bool = False

    @property
    def is_call(self) -> bool:
        return self.point in ("before call", "after call")

    @property
    def needs_the_database(self) -> bool:
        return not self.is_call and self.point != "wake-up"


class Process(SteppedLoop):
    def __init__(self, name: str, time: Time, complain: Callable[[str], None]) -> None:
        super().__init__(time)
        self.name, self._complain = name, complain
        self.skew_seconds = 0.0
        self.stalled = self.cut_off = self.dead = False
        self._moments: list[Moment] = []

    @property
    def moments(self) -> list[Moment]:
        self._moments = [each for each in self._moments if not each.passed.done()]
        return self._moments

    @property
    def ails(self) -> bool:
        return self.stalled or self.cut_off or any(moment.held for moment in self.moments)

    def recover(self) -> None:
        self.stalled = self.cut_off = False
        for moment in self.moments:
            moment.held = False

    def now(self) -> float:
        now = self._time.now() + self.skew_seconds
        self._time.latest = max(self._time.latest, now)
        return now

    async def reach(self, point: Point, about: str = "") -> None:
        """Wait to be let past. It raises whatever fault was aimed here."""
        if self.dead:
            raise asyncio.CancelledError
        self._moments.append(Moment(self, point, about, self.create_future()))
        await self._moments[-1].passed

    def spawn(self, work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        """Start a task that must not fail."""
        task = self.create_task(work)
        task.add_done_callback(_raise_if_failed)
        return task

    def kill(self, clean_up: Coroutine[Any, Any, None]) -> None:
        """Its tasks unwind, but get past no further moment, so nobody else can tell."""
        self.dead = True
        self.run_until_idle()  # a task that is cancelled before it begins leaves a warning
        while tasks := asyncio.all_tasks(self):
            for task in tasks:
                task.cancel()
            self.run_until_idle()
        self.spawn(clean_up)
        self.run_until_idle()
        self.close()

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        # Those that name a future come from the collector, at no time that a seed could repeat.
        if "future" not in context and "task" not in context:
            self.complain(context["message"], context.get("exception"))

    def complain(self, message: str, error: BaseException | None) -> None:
        if not self.dead:
            self._complain(f"{self.name}: {message}" + (f": {error!r}" if error else ""))


def here() -> Process:
    process = asyncio.get_running_loop()
    assert isinstance(process, Process), "simulated ports work only in a simulated process"
    return process


def _raise_if_failed(task: asyncio.Task[Any]) -> None:
    if not task.cancelled():
        task.result()
