"""The transaction in which a handler's own writes commit together with its outcome."""

import sqlite3
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any

import sqlalchemy as sa

from ...application.commit import Commit, StorageError, VersionConflict
from .database import Database, Statements
from .errors import translating
from .writes import Rows, Store


class HandlerTransaction:
    """Lent to a `transactional` handler, which can write through it but cannot commit it."""

    def __init__(self, database: Database, store: Store, encode: Callable[[Commit], Rows]) -> None:
        self._database, self._store, self._encode = database, store, encode
        self._cleanup = AsyncExitStack()
        self._lent = True
        self._open = False
        self.connection: Any = None

    async def begin(self, *, asynchronous: bool) -> None:
        database = self._database
        await database.ready()
        async with AsyncExitStack() as cleanup:
            await cleanup.enter_async_context(database.transaction_turn)
            with translating():
                if asynchronous:
                    self.connection = await database.async_writing_engine.connect()
                else:
                    self.connection = await database.writers.run(database.writing_engine.connect)
            cleanup.push_async_callback(self._run, sa.Connection.close)
            await self._run(self._lend)
            self._cleanup, self._open = cleanup.pop_all(), True

    async def commit(self, commit: Commit) -> None:
        await self._run(partial(self._commit, self._encode(commit)))
        self._open = False
        await self._cleanup.aclose()

    async def roll_back(self) -> None:
        with suppress(StorageError):  # a broken connection has rolled back by itself
            async with self._cleanup:
                if self._open:
                    self._open = False
                    await self._run(self._take_away)

    def _lend(self, connection: sa.Connection) -> None:
        connection.begin()
        sa.event.listen(connection, "commit", self._refuse_commit)
        sa.event.listen(connection, "before_cursor_execute", self._refuse_when_over)

    def _refuse_commit(self, _: sa.Connection) -> None:
        if self._lent:
            raise RuntimeError("do not commit ctx.connection: it commits with the outcome")

    def _refuse_when_over(self, *_: object) -> None:
        if not self._open:
            raise RuntimeError("this attempt is over, and its transaction was rolled back")

    def _commit(self, rows: Rows, connection: sa.Connection) -> None:
        self._lent = False
        with translating():
            self._store(rows, connection)
        try:
            with translating():
                connection.commit()
        except VersionConflict as conflict:  # a deferred constraint of the host's, not a race
            raise StorageError(f"the database refused: {conflict}") from conflict

    def _take_away(self, connection: sa.Connection) -> None:
        """The handler may be in the middle of a statement, on another thread."""
        if connection.closed or connection.invalidated:
            return
        driver: Any = connection.connection.driver_connection
        if isinstance(self.connection, sa.Connection):
            with suppress(Exception):
                driver.interrupt() if isinstance(driver, sqlite3.Connection) else driver.cancel()
                driver.rollback()
        # It may still hold the connection, so that must never go back into the pool.
        connection.invalidate()

    async def _run(self, statements: Statements[None]) -> None:
        with translating():
            if isinstance(self.connection, sa.Connection):
                await self._database.writers.run(partial(statements, self.connection))
            else:
                await self.connection.run_sync(statements)
