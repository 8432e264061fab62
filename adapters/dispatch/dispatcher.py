"""The Dispatcher port on Dramatiq and Redis.

The worker that gets a wake-up's message looks for work at once, and the others after a head start.
So they do not all race for one run, and yet it does not matter who gets the message: a worker that
is full or serves another queue, or one that does not own the run that was cancelled.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import redis
from dramatiq import DramatiqError

from ...application.commit import StorageError
from ..runtime.threads import ThreadPool
from .line import Line, Receiver
from .outbox import Outbox
from .urls import client_for

log = logging.getLogger("enactor")

_HEAD_START_SECONDS = 0.05
_RECONNECT_SECONDS = 0.5
_FLUSH_SECONDS = 1.0
_OUTAGES = (redis.RedisError, DramatiqError, OSError)


class DramatiqDispatcher:
    poll_seconds = 0.5  # so that a cancel takes under a second even while Redis is away

    def __init__(self, url: str, identify_database: Callable[[], str]) -> None:
        """`identify_database` may block."""
        self._client, self._identify_database = client_for(url), identify_database
        self._outbox = Outbox(self._send)
        self._second_look: asyncio.TimerHandle | None = None
        self._away = False

    def ring(self, wake_up: str) -> None:
        self._outbox.put(wake_up)

    def announce(self) -> None:
        self.ring("")

    async def listen(self, wake: Callable[[Sequence[str]], None]) -> None:
        thread = ThreadPool("enactor-listen", 1)
        try:
            while True:
                try:
                    await self._listen_until_cut_off(thread, wake)
                except _OUTAGES as error:
                    self._note_outage(error)
                except StorageError:
                    pass  # the worker says so itself
                await asyncio.sleep(_RECONNECT_SECONDS)
        finally:
            thread.close()
            if self._second_look:
                self._second_look.cancel()
                self._second_look = None

    async def close(self) -> None:
        thread = ThreadPool("enactor-close")
        try:
            await thread.run(partial(self._outbox.close, _FLUSH_SECONDS))
        finally:
            thread.close()
            # A connection that is in use is its thread's to close.
            self._client.connection_pool.disconnect(inuse_connections=False)

    @cached_property
    def _line(self) -> Line:
        return Line(self._client, self._identify_database())

    async def _listen_until_cut_off(
        self, thread: ThreadPool, wake: Callable[[Sequence[str]], None]
    ) -> None:
        receiver = await thread.run(lambda: Receiver(self._line))
        try:
            await thread.run(receiver.subscribe)
            while True:
                won = await thread.run(receiver.receive)
                if won is not None:
                    self._note_contact()
                    for run_ids in won:
                        wake(run_ids)
                    self._look_again_soon(wake)
        finally:
            thread.run(receiver.close).cancel()  # it follows a call that may still be blocked

    def _look_again_soon(self, wake: Callable[[Sequence[str]], None]) -> None:
        def look() -> None:
            self._second_look = None
            wake(())

        if self._second_look is None:
            self._second_look = asyncio.get_running_loop().call_later(_HEAD_START_SECONDS, look)

    def _send(self, run_ids: Sequence[str]) -> None:
        try:
            self._line.send(run_ids)
        except _OUTAGES as error:
            self._note_outage(error)
        except StorageError:
            pass  # workers look for themselves when the database is back
        else:
            self._note_contact()

    def _note_outage(self, error: Exception) -> None:
        if not self._away:
            self._away = True
            log.warning("Redis cannot be used, so workers find work by polling: %s", error)

    def _note_contact(self) -> None:
        if self._away:
            self._away = False
            log.info("Redis is back")
