"""One database, behind all the ports that it serves."""

from typing import TYPE_CHECKING

from ...application.ports import Dispatcher
from .database import Database
from .directory import SqlDirectory
from .doorbell import Doorbell
from .journal import SqlJournal
from .leases import SqlLeases
from .noticeboard import SqlNoticeboard

if TYPE_CHECKING:
    from .postgres import BatchWriter


class Storage:
    dispatcher: Dispatcher

    def __init__(self, url: str) -> None:
        self.database = database = Database(url)
        self._batches: BatchWriter | None = None
        if database.is_sqlite:
            self.dispatcher = doorbell = Doorbell(database.url.database or "")
            self.journal = SqlJournal(database, ring=doorbell.ring)
        else:
            from . import postgres  # psycopg is slow to import

            self.dispatcher = postgres.Notifications(database)
            self._batches = postgres.BatchWriter(database)
            self.journal = SqlJournal(database, self._batches.write)
        self.directory = SqlDirectory(database)
        self.leases = SqlLeases(database)
        self.noticeboard = SqlNoticeboard(database)

    async def close(self) -> None:
        await self.journal.close()
        if self._batches:
            await self._batches.close()
        await self.database.close()
