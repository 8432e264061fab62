"""The real SQLite adapter, with its threads and its clock replaced."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

import sqlalchemy as sa

from ....adapters.runtime.threads import ThreadPool
from ....adapters.storage.database import Database
from .loop import Time
from .process import Process, here

_T = TypeVar("_T")

_UNIX_EPOCH_JULIAN_DAY = 2_440_587.5


class _Readers(ThreadPool):
    def run(self, function: Callable[[], _T]) -> asyncio.Future[_T]:
        async def read() -> _T:
            await here().reach("read")
            return function()

        return here().create_task(read())


class _Writers(ThreadPool):
    """They need no moment of their own, since they have waited for the write lock."""

    def run(self, function: Callable[[], _T]) -> asyncio.Future[_T]:
        done = here().create_future()
        try:
            done.set_result(function())
        except Exception as error:
            done.set_exception(error)
        return done


class WriteLock:
    """SQLite's own lock would block the one thread that all processes share."""

    holder: Process | None = None

    async def __aenter__(self) -> None:
        await here().reach("write")
        self.holder = here()

    async def __aexit__(self, *_: object) -> None:
        self.holder = None


class SimulatedDatabase:
    """All trials share it, since compiling its statements costs more than a trial does."""

    def __init__(self, database: Database) -> None:
        self.real, self.time, self.lock = database, Time(), WriteLock()
        for engine in self._engines():
            sa.event.listen(engine, "connect", self._prepare)
        database.read_here(lambda connection: None)  # sets the tables up
        database._readers, database.writers = _Readers("read"), _Writers("write")
        database.write_turn = self.lock
        database.transaction_turn = nullcontext()  # type: ignore[assignment]
        # The harness's own way in, which no fault touches.
        self.direct = sqlite3.connect(database.url.database or "", isolation_level=None)
        self.direct.row_factory = sqlite3.Row
        self._prepare(self.direct)
        self.direct.execute("CREATE TABLE effects (attempt_key TEXT)")

    def reset(self) -> None:
        self.time, self.lock.holder = Time(), None
        for table in ("effects", *self.real.tables.metadata.tables):
            self.direct.execute(f"DELETE FROM {table}")

    def rows(self, table: sa.Table) -> list[dict[str, Any]]:
        return [dict(row) for row in self.direct.execute(f"SELECT * FROM {table.name}")]

    def close(self) -> None:
        self.direct.close()
        for engine in self._engines():
            engine.dispose()

    def _engines(self) -> tuple[sa.Engine, ...]:
        return self.real.reading_engine, self.real.writing_engine, self.real.lending_engine

    def _prepare(self, connection: sqlite3.Connection, *_: object) -> None:
        connection.execute("PRAGMA synchronous = OFF")  # no simulated crash takes the disk
        connection.create_function(
            "julianday", 1, lambda _: self.time.now() / 86_400 + _UNIX_EPOCH_JULIAN_DAY
        )
