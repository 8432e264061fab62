"""Long polls, and ending them early: when the client has gone, or the server is stopping."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from .mounting import Receive

_T = TypeVar("_T")


class Patience:
    def __init__(self) -> None:
        self.ended = False
        self._interruptions: set[Callable[[], object]] = set()

    def end(self) -> None:
        """Cut short every wait, now and from now on. Any thread may call it."""
        self.ended = True
        for interrupt in self._interruptions.copy():
            interrupt()

    async def wait(self, work: Callable[[], Awaitable[_T]], receive: Receive) -> _T | None:
        """The work's result, or None if it was cut short. The body must have been read by now."""
        loop, limit = asyncio.get_running_loop(), asyncio.timeout(None)

        def expire() -> None:
            if interrupt in self._interruptions and not limit.expired():
                limit.reschedule(0)

        interrupt = partial(loop.call_soon_threadsafe, expire)
        self._interruptions.add(interrupt)
        watcher = loop.create_task(_on_disconnect(receive, expire))
        try:
            async with limit:
                return None if self.ended else await work()
        except TimeoutError:
            if not limit.expired():
                raise
            return None
        finally:
            self._interruptions.remove(interrupt)
            watcher.cancel()


async def _on_disconnect(receive: Receive, then: Callable[[], None]) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    then()
