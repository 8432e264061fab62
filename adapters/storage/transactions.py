"""The transaction in which a handler's own writes commit together with its outcome."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.util import greenlet_spawn

from ...application.commit import Commit, StorageError, VersionConflict
from .database import Database
from .errors import translating
from .lent import DO_NOT_COMMIT, LentConnection
from .writes import Rows, Store

_T = TypeVar("_T")

_LOOK_AGAIN_SECONDS = 0.005


class HandlerTransaction:
    """Lent to a `transactional` handler, which can write through it but cannot commit it."""

    _lent: LentConnection

    def __init__(self, database: Database, store: Store, encode: Callable[[Commit], Rows]) -> None:
        self._database, self._store, self._encode = database, store, encode
        self._cleanup = AsyncExitStack()
        self._asynchronous = self._open = False
        self.connection: Any = None

    async def begin(self, *, asynchronous: bool) -> None:
        database, self._asynchronous = self._database, asynchronous
        await database.ready()
        async with AsyncExitStack() as cleanup:
            # In this order, SQLite's other writers wait behind one handler and not a queue of them.
            await cleanup.enter_async_context(database.transaction_turn)
            await cleanup.enter_async_context(database.write_turn)
            self.connection = await self._run(self._connect)
            cleanup.push_async_callback(self._run, partial(sa.Connection.close, self._lent))
            await self._run(self._lent.lend)
            self._cleanup, self._open = cleanup.pop_all(), True

    async def commit(self, commit: Commit) -> None:
        if self._lent.misused:
            raise StorageError(DO_NOT_COMMIT)
        await self._run(partial(self._commit, self._encode(commit)))
        self._open = False
        await self._cleanup.aclose()

    async def roll_back(self) -> None:
        with suppress(StorageError):  # a broken connection has rolled back by itself
            async with self._cleanup:
                if self._open:
                    self._open = False
                    await self._recall()
                    await self._run(self._discard)

    def _connect(self) -> object:
        if not self._asynchronous:
            self._lent = LentConnection(self._database.lending_engine)
            return self._lent
        from sqlalchemy.ext.asyncio import AsyncConnection  # slow to import, and seldom needed

        engine = self._database.async_lending_engine
        self._lent = LentConnection(engine.sync_engine)
        return AsyncConnection(engine, self._lent)

    def _commit(self, rows: Rows) -> None:
        self._lent.may_commit = True
        self._store(rows, self._lent)
        try:
            with translating():
                self._lent.commit()
        except VersionConflict as conflict:  # a deferred constraint of the host's, not a race
            raise StorageError(f"the database refused: {conflict}") from conflict

    async def _recall(self) -> None:
        """Get the handler out of its statement. Closing under one can crash SQLite's driver,
        and leaves PostgreSQL running it, locks and all."""
        lent = self._lent
        lent.recalled.set()
        while lent.calls:
            if not self._database.is_sqlite:
                with suppress(lent.dialect.loaded_dbapi.Error):
                    cancel = lent.driver.cancel_safe
                    await (cancel() if self._asynchronous else self._run(cancel))
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)

    def _discard(self) -> None:
        with suppress(self._lent.dialect.loaded_dbapi.Error):
            self._lent.undo()
        if not self._lent.closed:  # the handler may still hold a cursor, so never pool it again
            self._lent.invalidate()

    async def _run(self, function: Callable[[], _T]) -> _T:
        with translating():
            if self._asynchronous:
                return await greenlet_spawn(function)
            return await self._database.writers.run(function)
