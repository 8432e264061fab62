"""The ports that a simulated process has in place of the system's."""

import asyncio
import random
from collections.abc import Callable, Sequence
from itertools import count
from typing import TypeVar

from sqlalchemy.util import greenlet_spawn

from ....adapters.storage.noticeboard import SqlNoticeboard
from .database import SimulatedDatabase
from .process import Process, here

_T = TypeVar("_T")
_Wake = Callable[[Sequence[str]], None]


class ProcessClock:
    def now(self) -> float:
        return here().now()

    def alarm(self, at: float, ring: Callable[[], None]) -> asyncio.TimerHandle:
        timer: asyncio.TimerHandle = here().call_later(at - self.now(), ring)
        return timer


class SeededEntropy:
    def __init__(self, seed: int) -> None:
        self._random, self._made = random.Random(seed), count(1)

    def new_id(self) -> str:
        return f"{next(self._made):032x}"

    def secret(self) -> str:
        return self._random.randbytes(16).hex()

    def chance(self) -> float:
        return self._random.random()


class Greenlets:
    """Threads that stop only where they call `await_only`."""

    def run(self, function: Callable[[], _T]) -> asyncio.Future[_T]:
        return here().create_task(greenlet_spawn(function))


class Noticeboard(SqlNoticeboard):
    def __init__(self, database: SimulatedDatabase) -> None:
        super().__init__(database.real)
        self._time = database.time

    async def now(self) -> float:
        return self._time.now()


class WakeUps:
    """Each is a moment of its own, so they overtake each other as any moments do."""

    poll_seconds = 60.0

    def __init__(self) -> None:
        self.losing = False
        self._sent: list[str] = []
        self._listeners: dict[Process, _Wake] = {}

    def announce(self) -> None:
        self.ring("")

    def ring(self, wake_up: str) -> None:
        self._sent.append(wake_up)
        if not self.losing:
            self._send(wake_up, but_to=here())

    def repeat(self) -> None:
        for wake_up in dict.fromkeys(reversed(self._sent)):
            self._send(wake_up, but_to=None)

    async def listen(self, wake: _Wake) -> None:
        process = here()
        self._listeners[process] = wake
        try:
            await process.create_future()
        finally:
            del self._listeners[process]

    def _send(self, wake_up: str, but_to: Process | None) -> None:
        for process in self._listeners:
            if process is not but_to:
                process.spawn(self._arrive(process, wake_up))

    async def _arrive(self, process: Process, wake_up: str) -> None:
        await process.reach("wake-up")
        if wake := self._listeners.get(process):
            wake(wake_up.split())
