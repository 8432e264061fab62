"""The real journal, stopping before and after each commit, and noting what its writer believed."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from ....adapters.storage.database import Database
from ....adapters.storage.journal import SqlJournal
from ....adapters.storage.writes import Rows
from ....application.commit import Commit
from ....application.ports import Transaction
from .process import here

# Given a commit on its way, it gives what to call if the writer is told that it was stored.
Witness = Callable[[Commit], Callable[[], None]]


class WatchedJournal(SqlJournal):
    def __init__(self, database: Database, ring: Callable[[str], None], witness: Witness) -> None:
        super().__init__(database, ring=ring)
        self._witness = witness
        self._transaction: Transaction | None = None

    def commit(self, commit: Commit) -> asyncio.Future[None]:
        believed, stored = self._witness(commit), super().commit(commit)
        stored.add_done_callback(lambda done: done.cancelled() or done.exception() or believed())
        return stored

    async def begin(self, *, asynchronous: bool) -> Any:
        self._transaction = await super().begin(asynchronous=asynchronous)
        return _WatchedTransaction(self._transaction, self._witness)

    async def drop_connections(self) -> None:
        """As the database does when a process dies. SQLite has one transaction at a time."""
        if self._transaction:
            await self._transaction.roll_back()

    async def _write(self, rows: Rows) -> None:
        await _between_moments(partial(super()._write, rows))


class _WatchedTransaction:
    def __init__(self, real: Transaction, witness: Witness) -> None:
        self.connection, self.roll_back = real.connection, real.roll_back
        self._real, self._witness = real, witness

    async def commit(self, commit: Commit) -> None:
        believed = self._witness(commit)
        await _between_moments(partial(self._real.commit, commit))
        believed()


async def _between_moments(write: Callable[[], Awaitable[None]]) -> None:
    await here().reach("before commit", "a commit")
    await write()
    await here().reach("after commit", "a commit")
