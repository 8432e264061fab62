"""Connections to one database, and running blocking statements off the event loop."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa

from ...application.commit import StorageUnavailable
from ...domain.refusals import InvalidInput
from ..runtime.threads import ThreadPool
from . import schema
from .errors import translating
from .tables import POSTGRES_SCHEMA, Tables

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncEngine

_T = TypeVar("_T")
Statements = Callable[[sa.Connection], _T]

MAX_TRANSACTIONS = 8
_READERS = 3
_SQLITE_BUSY_SECONDS = 5.0
# Without these, a server that vanishes is waited for until the operating system gives up.
_POSTGRES_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "20", "tcp_user_timeout": "30000"}


def parse_url(text: str) -> sa.URL:
    """The URL with the driver that Enactor uses, whichever the host's own names."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("")
    match url.get_backend_name():
        case "postgresql" | "postgres":
            return url.set(
                drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(url.query)
            )
        case "sqlite" if url.database in (None, "", ":memory:") or "mode" in url.query:
            raise InvalidInput("runs are durable, so SQLite needs a file: sqlite:///enactor.db")
        case "sqlite":
            path = Path(url.database or "").expanduser().resolve()
            return sa.URL.create("sqlite", database=str(path))
    raise InvalidInput(
        "the database URL must be like sqlite:///enactor.db or postgresql://host/name"
    )


def begin_immediately(engine: sa.Engine) -> None:
    """Make a SQLite engine take the write lock when a transaction begins.

    A transaction that reads first and writes later otherwise fails at once whenever anyone
    else has written in between.
    """

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        driver: Any = connection.connection.dbapi_connection
        driver.isolation_level = None  # the driver must not begin transactions of its own
        connection.exec_driver_sql("BEGIN IMMEDIATE")


class Database:
    def __init__(self, url: str) -> None:
        self.url = parse_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.tables = Tables(None if self.is_sqlite else POSTGRES_SCHEMA)
        self._readers = ThreadPool("enactor-read", _READERS)
        # Apart from the readers, so that a backlog of loads never delays a lease's renewal.
        self.writers = ThreadPool("enactor-write")
        self._checked = False
        self._checking = threading.Lock()
        self._renew_locks()

    @cached_property
    def reading_engine(self) -> sa.Engine:
        return self._configured(
            sa.create_engine(self.url, isolation_level="AUTOCOMMIT", **self._pool)
        )

    @cached_property
    def writing_engine(self) -> sa.Engine:
        return self._for_writing(sa.create_engine(self.url, **self._pool))

    @cached_property
    def async_writing_engine(self) -> "AsyncEngine":
        from sqlalchemy.ext.asyncio import create_async_engine  # slow to import, and seldom needed

        url = self.url.set(drivername="sqlite+aiosqlite") if self.is_sqlite else self.url
        engine = create_async_engine(url, **self._pool)
        self._for_writing(engine.sync_engine)
        return engine

    async def read(self, statements: Statements[_T]) -> _T:
        return await self.off_loop(partial(self.read_here, statements))

    async def off_loop(self, function: Callable[[], _T]) -> _T:
        return await self._readers.run(function)

    def read_here(self, statements: Statements[_T]) -> _T:
        return self._run(self.reading_engine.connect, statements)

    async def write(self, statements: Statements[_T]) -> _T:
        """Run statements in one transaction. They must be safe to run twice."""
        async with self.write_turn:
            return await self.writers.run(partial(self._run, self.writing_engine.begin, statements))

    async def ready(self) -> None:
        if not self._checked:
            await self.off_loop(self._check_schema)

    async def upgrade(self) -> tuple[str | None, str]:
        def run() -> tuple[str | None, str]:
            with translating():
                return schema.upgrade(self.writing_engine), schema.HEAD

        return await self.writers.run(run)

    async def close(self) -> None:
        """Give up connections and threads. They are opened again if needed."""
        if async_engine := self.__dict__.pop("async_writing_engine", None):
            await async_engine.dispose()
        for name in ("reading_engine", "writing_engine"):
            if engine := self.__dict__.get(name):
                engine.dispose()
        self._readers.close()
        self.writers.close()
        self._renew_locks()

    def _renew_locks(self) -> None:
        # SQLite has one writer, and its own waiting is a poll that the unlucky lose for ever.
        self.write_turn: AbstractAsyncContextManager[Any]
        self.write_turn = asyncio.Lock() if self.is_sqlite else nullcontext()
        self.transaction_turn = (
            self.write_turn if self.is_sqlite else asyncio.Semaphore(MAX_TRANSACTIONS)
        )

    def _run(self, connect: Callable[[], Any], statements: Statements[_T]) -> _T:
        if not self._checked:
            self._check_schema()
        for last_try in (False, True):
            try:
                with translating(), connect() as connection:
                    return statements(connection)
            except StorageUnavailable as error:
                # A pooled connection may have died while idle, which says nothing of the server.
                if last_try or not getattr(error.__cause__, "connection_invalidated", False):
                    raise
        raise AssertionError("the last try returns or raises")

    def _check_schema(self) -> None:
        with self._checking, translating():
            if not self._checked:
                if self.is_sqlite and not (folder := Path(self.url.database or "").parent).is_dir():
                    raise InvalidInput(f"the database's folder {folder} does not exist")
                schema.check(self.reading_engine, self.writing_engine)
                self._checked = True

    @property
    def _pool(self) -> dict[str, Any]:
        options: dict[str, Any] = {"pool_size": _READERS, "max_overflow": -1}
        if self.is_sqlite:
            options["connect_args"] = {"timeout": _SQLITE_BUSY_SECONDS, "check_same_thread": False}
        return options

    def _configured(self, engine: sa.Engine) -> sa.Engine:
        if self.is_sqlite:
            sa.event.listen(engine, "connect", _make_durable)
        return engine

    def _for_writing(self, engine: sa.Engine) -> sa.Engine:
        if self.is_sqlite:
            begin_immediately(engine)
        return self._configured(engine)


def _make_durable(driver: Any, _: object) -> None:
    cursor, deadline = driver.cursor(), time.monotonic() + _SQLITE_BUSY_SECONDS
    while True:
        try:
            cursor.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # When several processes switch a new file at once, SQLite fails instead of waiting.
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    cursor.execute("PRAGMA synchronous = FULL")
    cursor.close()
