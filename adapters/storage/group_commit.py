"""One writer stores the commits of all executions, as many at a time as are waiting.

There is no timer: a lone commit goes at once, and under load the batches grow by themselves.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import Context
from dataclasses import dataclass

from ...application.commit import StorageError, StorageUnavailable
from .errors import Blocked
from .writes import Rows

_BATCH_COMMITS = 512
_BATCH_BYTES = 8_000_000
_SPLIT_FROM = 24
_RETRY_SECONDS = 0.2
_CLOSED = "the engine was closed before the database had answered"


@dataclass(slots=True, eq=False)
class _Entry:
    rows: Rows
    stored: asyncio.Future[None]
    doubtful: bool = False  # a write of it went unanswered
    blocked: bool = False  # so it goes alone, or each retry would hold up a whole batch again
    failing_since: float | None = None


class GroupWriter:
    def __init__(
        self,
        write: Callable[[Rows], Awaitable[None]],
        is_stored: Callable[[Rows], Awaitable[bool]],
        *,
        overlaps: bool,
        patience_seconds: float = 10.0,
    ) -> None:
        """`overlaps` says that a write goes on in another process, beside the event loop."""
        self._split_from = _SPLIT_FROM if overlaps else math.inf
        self._write, self._is_stored, self._patience = write, is_stored, patience_seconds
        self._queue: deque[_Entry] = deque()
        self._resting: dict[_Entry, asyncio.TimerHandle] = {}  # between two tries
        self._task: asyncio.Task[None] | None = None
        self._idle_since, self._write_seconds = 0.0, math.inf

    def submit(self, rows: Rows) -> asyncio.Future[None]:
        entry = _Entry(rows, asyncio.get_running_loop().create_future())
        self._enqueue(entry)
        return entry.stored

    async def close(self) -> None:
        if self._task is not None:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)
        self._task = None
        for timer in self._resting.values():
            timer.cancel()
        _settle([*self._queue, *self._resting], StorageUnavailable(_CLOSED))
        self._queue.clear()
        self._resting.clear()

    def _retry(self, entry: _Entry) -> None:
        del self._resting[entry]
        self._enqueue(entry)

    def _enqueue(self, entry: _Entry) -> None:
        if entry.stored.done():
            return
        self._queue.append(entry)
        if self._task is None or self._task.done():
            self._task = entry.stored.get_loop().create_task(self._drain(), context=Context())

    async def _drain(self) -> None:
        most = self._first_batch_size()
        while self._queue:
            batch = self._take(most)
            began, most = time.monotonic(), _BATCH_COMMITS
            try:
                await self._store(batch)
            except asyncio.CancelledError:
                _settle(batch, StorageUnavailable(_CLOSED))
                raise
            except Exception as error:
                _settle(batch, error)
            self._idle_since = time.monotonic()
            # The quickest of late: the others mostly measure how busy the event loop was.
            self._write_seconds = min(self._idle_since - began, self._write_seconds * 1.05)

    def _take(self, most: int) -> list[_Entry]:
        queue = self._queue
        batch = [queue.popleft()]
        room = 0 if batch[0].blocked else _BATCH_BYTES - batch[0].rows.size_bytes
        while queue and len(batch) < most and room > 0 and not queue[0].blocked:
            batch.append(queue.popleft())
            room -= batch[-1].rows.size_bytes
        return batch

    def _first_batch_size(self) -> int:
        """Executions that commit together move in step, so they and the database wait in turn.

        Where their work takes longer than a write, send half now and half next, to overlap them.
        """
        waiting = len(self._queue)
        if (
            waiting >= self._split_from
            and time.monotonic() - self._idle_since > self._write_seconds
        ):
            return min(waiting // 2, _BATCH_COMMITS)
        return _BATCH_COMMITS

    async def _store(self, batch: list[_Entry]) -> None:
        rows = batch[0].rows if len(batch) == 1 else Rows.merged(entry.rows for entry in batch)
        try:
            await self._write(rows)
        except StorageUnavailable as error:
            for entry in batch:
                entry.doubtful = True
                self._retry_later(entry, error)
        except Exception as error:
            if len(batch) > 1:  # halve it, until the bad one fails alone
                await self._store(batch[: len(batch) // 2])
                await self._store(batch[len(batch) // 2 :])
            else:
                await self._fail(batch[0], error)
        else:
            _settle(batch, None)

    async def _fail(self, entry: _Entry, error: Exception) -> None:
        if isinstance(error, Blocked):
            entry.blocked = True
            self._retry_later(entry, error)
            return
        try:
            # It may be its own first try that it conflicts with.
            stored = entry.doubtful and await self._is_stored(entry.rows)
        except StorageError as unanswered:
            self._retry_later(entry, unanswered)
        else:
            _settle([entry], None if stored else error)

    def _retry_later(self, entry: _Entry, error: StorageError) -> None:
        loop = entry.stored.get_loop()
        delay = _RETRY_SECONDS if entry.failing_since else 0
        entry.failing_since = entry.failing_since or loop.time()
        if loop.time() - entry.failing_since < self._patience:
            self._resting[entry] = loop.call_later(delay, self._retry, entry)
        elif entry.doubtful and not isinstance(error, StorageUnavailable):
            _settle([entry], StorageUnavailable(str(error)))  # any other says "not stored"
        else:
            _settle([entry], error)


def _settle(entries: list[_Entry], error: Exception | None) -> None:
    for entry in entries:
        if entry.stored.done():
            continue
        if error is None:
            entry.stored.set_result(None)
        else:
            entry.stored.set_exception(error)
