"""Time that stands still until it is moved."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class _Alarm:
    at: float
    ring: Callable[[], None]
    among: set["_Alarm"]

    def cancel(self) -> None:
        self.among.discard(self)

    def go_off(self) -> None:
        if self in self.among:
            self.cancel()
            self.ring()


class VirtualClock:
    def __init__(self, now: float) -> None:
        self._now = now
        self._alarms: set[_Alarm] = set()

    def now(self) -> float:
        return self._now

    def alarm(self, at: float, ring: Callable[[], None]) -> _Alarm:
        alarm = _Alarm(at, ring, self._alarms)
        self._alarms.add(alarm)
        if at <= self._now:
            asyncio.get_running_loop().call_soon(alarm.go_off)
        return alarm

    def move_to(self, at: float) -> None:
        self._now = max(self._now, at)
        for alarm in sorted(self._alarms, key=lambda each: each.at):
            if alarm.at <= self._now:
                alarm.go_off()
