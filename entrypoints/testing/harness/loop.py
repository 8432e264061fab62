"""An event loop that runs only when it is told to, on time that passes only when it is moved."""

import asyncio
import heapq
from collections import deque
from collections.abc import Callable
from contextvars import Context, copy_context
from dataclasses import dataclass
from itertools import count
from typing import Any

from ..rehearsal import A_MONDAY_MORNING

_SPINNING_AFTER_CALLBACKS = 1_000_000


@dataclass(slots=True)
class Time:
    elapsed: float = 1.0  # what timers go by, which never jumps
    jumped: float = 0.0
    latest: float = 0.0  # that any process has seen on its own clock

    def now(self) -> float:
        return A_MONDAY_MORNING.timestamp() + self.jumped + self.elapsed


@dataclass(slots=True)
class _Callback:
    function: Callable[..., object] | None
    arguments: tuple[object, ...]
    context: Context

    def cancel(self) -> None:
        self.function = None


class SteppedLoop(asyncio.BaseEventLoop):
    """It has tasks and timers, but no sockets and no threads."""

    def __init__(self, time: Time) -> None:
        super().__init__()
        self.set_debug(False)
        self._time, self._order = time, count()
        self._due: deque[_Callback] = deque()
        self._timers: list[tuple[float, int, _Callback]] = []

    def time(self) -> float:
        return self._time.elapsed

    def call_soon(self, callback: Any, *args: Any, context: Any = None) -> Any:  # type: ignore[override]
        self._due.append(_Callback(callback, args, copy_context() if context is None else context))
        return self._due[-1]

    def call_at(self, when: float, callback: Any, *args: Any, context: Any = None) -> Any:  # type: ignore[override]
        timer = _Callback(callback, args, copy_context() if context is None else context)
        heapq.heappush(self._timers, (when, next(self._order), timer))
        return timer

    def call_later(self, delay: float, callback: Any, *args: Any, context: Any = None) -> Any:  # type: ignore[override]
        return self.call_at(self.time() + delay, callback, *args, context=context)

    def next_timer(self) -> float | None:
        while self._timers and self._timers[0][2].function is None:
            heapq.heappop(self._timers)
        return self._timers[0][0] if self._timers else None

    def run_until_idle(self) -> None:
        outer = asyncio._get_running_loop()  # an async test has one
        asyncio._set_running_loop(self)
        try:
            for _ in range(_SPINNING_AFTER_CALLBACKS):
                while self._timers and self._timers[0][0] <= self.time():
                    self._due.append(heapq.heappop(self._timers)[2])
                if not self._due:
                    return
                self._call(self._due.popleft())
            self.call_exception_handler({"message": "its event loop spins without ever waiting"})
        finally:
            asyncio._set_running_loop(outer)

    def _call(self, callback: _Callback) -> None:
        try:
            if callback.function is not None:
                callback.context.run(callback.function, *callback.arguments)
        except Exception as error:
            self.call_exception_handler({"message": "a callback raised", "exception": error})
