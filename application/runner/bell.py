"""A wake-up for one sleeper. One that comes early is kept."""

import asyncio


class Bell:
    __slots__ = ("_sleeper", "rung")

    def __init__(self) -> None:
        self.rung = False
        self._sleeper: asyncio.Future[None] | None = None

    def ring(self) -> None:
        self.rung = True
        if self._sleeper is not None and not self._sleeper.done():
            self._sleeper.set_result(None)

    async def wait(self) -> None:
        if not self.rung:
            self._sleeper = asyncio.get_running_loop().create_future()
            await self._sleeper
        self.rung = False

    async def wait_at_most(self, seconds: float) -> None:
        timer = asyncio.get_running_loop().call_later(seconds, self.ring)
        try:
            await self.wait()
        finally:
            timer.cancel()
