"""Looking again and again for something that another process may bring about."""

import asyncio
from collections.abc import AsyncIterator

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.01, 0.25


async def looks(seconds: float | None) -> AsyncIterator[None]:
    """One look at once, then ever rarer ones until the time is up."""
    now = asyncio.get_running_loop().time
    deadline, pause = now() + (seconds or 0), _FIRST_PAUSE_SECONDS
    yield
    while (left := deadline - now()) > 0:
        await asyncio.sleep(min(pause, left))
        pause = min(1.5 * pause, _LONGEST_PAUSE_SECONDS)
        yield
