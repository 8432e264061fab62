"""Time and chance as the operating system gives them."""

import asyncio
import os
import random
import secrets
import time
from collections.abc import Callable


class SystemClock:
    now = staticmethod(time.time)

    def alarm(self, at: float, ring: Callable[[], None]) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(at - time.time(), ring)


class SystemEntropy:
    def __init__(self) -> None:
        self._random = random.SystemRandom()  # a host's random.seed() must not reach in here

    def new_id(self) -> str:
        return f"{time.time_ns() // 1000:013x}{os.urandom(10).hex()[1:]}"

    def secret(self) -> str:
        return secrets.token_hex(16)

    def chance(self) -> float:
        return self._random.random()
