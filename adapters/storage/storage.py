"""One database, behind all the ports that it serves."""

from collections.abc import Awaitable, Callable

from ...application.ports import Dispatcher
from .database import Database
from .directory import SqlDirectory
from .doorbell import Doorbell
from .journal import SqlJournal
from .leases import SqlLeases
from .noticeboard import SqlNoticeboard


class Storage:
    dispatcher: Dispatcher

    def __init__(self, url: str, redis_url: str | None = None) -> None:
        self.database = database = Database(url)
        self._closers: list[Callable[[], Awaitable[None]]] = []
        if database.is_sqlite:
            self.dispatcher = doorbell = Doorbell(database.url.database or "")
            self.journal = SqlJournal(database, ring=doorbell.ring)
        else:
            from . import postgres  # psycopg is slow to import

            self.dispatcher = postgres.Notifications(database)
            writer, reader = postgres.BatchWriter(database), postgres.QuickReader(database)
            self.journal, database.quick_rows = SqlJournal(database, writer.write), reader.rows
            self._closers += writer.close, reader.close
        self.directory = SqlDirectory(database)
        self.leases = SqlLeases(database)
        self.noticeboard = SqlNoticeboard(database)

    async def close(self) -> None:
        await self.journal.close()
        for close in self._closers:
            await close()
        await self.database.close()
