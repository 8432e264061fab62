"""One database, behind all the ports that it serves."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...application.ports import Dispatcher
from .database import Database
from .directory import SqlDirectory
from .journal import SqlJournal
from .leases import SqlLeases

if TYPE_CHECKING:
    from .postgres import BatchWriter


class Polling:
    """SQLite cannot tell another process anything, so its workers look often."""

    poll_seconds = 0.05

    async def listen(self, wake: Callable[[], None]) -> None:
        return


class Storage:
    def __init__(self, url: str) -> None:
        self.database = database = Database(url)
        self.dispatcher: Dispatcher = Polling()
        self._batches: BatchWriter | None = None
        if not database.is_sqlite:
            from . import postgres  # psycopg is slow to import

            self.dispatcher = postgres.Notifications(database)
            self._batches = postgres.BatchWriter(database)
        self.journal = SqlJournal(database, self._batches.write if self._batches else None)
        self.directory = SqlDirectory(database)
        self.leases = SqlLeases(database)

    async def close(self) -> None:
        await self.journal.close()
        if self._batches:
            await self._batches.close()
        await self.database.close()
