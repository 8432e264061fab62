"""Joining the host's own transaction."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ...application.commit import Commit, DuplicateCommand
from ...domain.commands import Receipt
from ...domain.refusals import InvalidInput
from .database import Database
from .errors import translating
from .writes import Rows, Store, dialect_insert


class HostJoin:
    """Adds a new run to the host's own SQLAlchemy connection or session, sync or async.

    It uses no savepoint and provokes no error, either of which could harm the host's transaction.
    """

    def __init__(
        self,
        database: Database,
        store: Store,
        encode: Callable[[Commit], Rows],
        host: Any,
        on_hosts_thread: Callable[[Callable[[], None]], Awaitable[None]],
    ) -> None:
        self._database, self._store, self._encode = database, store, encode
        self._host, self._on_hosts_thread = host, on_hosts_thread

    async def add(self, commit: Commit) -> None:
        await self._database.ready()
        write, host = partial(self._write, self._encode(commit)), self._host
        if type(host).__name__ == "async_scoped_session":
            host = host()
        if hasattr(host, "run_sync"):
            await host.run_sync(write)
        else:
            await self._on_hosts_thread(partial(write, host))

    def _write(self, rows: Rows, host: Any) -> None:
        connection = host.connection() if hasattr(host, "get_bind") else host
        self._check(connection)
        receipts = self._database.tables.receipts
        insert = dialect_insert(receipts, self._database.is_sqlite).on_conflict_do_nothing()
        with translating():
            for receipt in rows.by_table.pop(receipts, ()):
                if connection.execute(insert.returning(receipts.c.result), receipt).first() is None:
                    first = find_receipt(
                        receipts, receipt["tenant"], receipt["command_id"], connection
                    )
                    raise DuplicateCommand(first)
            self._store(rows, connection)

    def _check(self, connection: object) -> None:
        if not isinstance(connection, sa.Connection):
            given = type(connection).__name__
            raise InvalidInput(
                f"`connection` must be a SQLAlchemy connection or session, not {given}"
            )
        ours, theirs = self._database.url, connection.engine.url
        name = theirs.database
        if self._database.is_sqlite:
            files = connection.exec_driver_sql("PRAGMA database_list") if _is_sqlite(theirs) else ()
            name = next((str(Path(row.file).resolve()) for row in files if row.name == "main"), "")
        other_name = name is not None and ours.database is not None and name != ours.database
        if theirs.get_backend_name() != ours.get_backend_name() or other_name:
            raise InvalidInput("`connection` must be to the database that the engine uses")
        level = connection.get_execution_options().get("isolation_level")
        if "AUTOCOMMIT" in (
            level,
            getattr(connection.dialect, "_on_connect_isolation_level", None),
        ):
            raise InvalidInput(
                "`connection` is in autocommit mode, so it has no transaction to join"
            )


def _is_sqlite(url: sa.URL) -> bool:
    return url.get_backend_name() == "sqlite"


def find_receipt(
    receipts: sa.Table, tenant: str, command_id: str, connection: sa.Connection
) -> Receipt | None:
    query = sa.select(receipts).filter_by(tenant=tenant, command_id=command_id)
    row = connection.execute(query).first()
    return None if row is None else Receipt(*row)
