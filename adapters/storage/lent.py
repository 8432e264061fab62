"""The connection that a handler is lent: it cannot be committed, and it can be taken away."""

import re
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

import sqlalchemy as sa

_ENDS_A_TRANSACTION = re.compile(
    r"(?:\s|--[^\n]*|/\*.*?\*/)*+"
    r"(?:commit|end|abort|prepare\s+transaction|rollback(?!\s+(?:\w+\s+)?to\b))\b",
    re.IGNORECASE | re.DOTALL,
)
_SQLITE_STEPS_BETWEEN_LOOKS = 100_000

DO_NOT_COMMIT = "do not commit or end the transaction: ctx.connection commits with the outcome"


def _until_recalled(method: Callable[..., Any]) -> Any:
    @wraps(method)
    def guarded(self: "LentConnection", *args: Any, **kwargs: Any) -> Any:
        # Noted before the check, so that whoever recalls it and then sees no call is alone.
        self.calls.append(method)
        try:
            if self.recalled.is_set():
                raise RuntimeError("this attempt is over, and its transaction was rolled back")
            return method(self, *args, **kwargs)
        finally:
            self.calls.pop()

    return guarded


class LentConnection(sa.Connection):
    """It opens inside a transaction. The guards are against mistakes: they are no sandbox."""

    def __init__(self, engine: sa.Engine) -> None:
        super().__init__(engine)
        self.calls: list[object] = []  # those under way, on any thread
        self.recalled = threading.Event()
        self.misused = self.may_commit = False
        self.driver: Any = self.connection.driver_connection

    execute = _until_recalled(sa.Connection.execute)
    exec_driver_sql = _until_recalled(sa.Connection.exec_driver_sql)
    scalar = _until_recalled(sa.Connection.scalar)
    commit = _until_recalled(sa.Connection.commit)
    rollback = _until_recalled(sa.Connection.rollback)
    close = _until_recalled(sa.Connection.close)

    def lend(self) -> None:
        if self.dialect.name == "sqlite":
            self._stop_statements_when_recalled()
        self.begin()
        sa.event.listen(self, "commit", _check_commit)
        sa.event.listen(self, "before_cursor_execute", _check_statement)

    def undo(self) -> None:
        """Roll back at the driver, which SQLAlchemy omits once a commit has been refused."""
        if not (self.closed or self.invalidated):
            self.dialect.do_rollback(self.connection)

    def _stop_statements_when_recalled(self) -> None:
        # Not `interrupt()`: while a cursor is left half read, that would stop the rollback too.
        def watch(driver: Any) -> Any:
            return driver.set_progress_handler(self.recalled.is_set, _SQLITE_STEPS_BETWEEN_LOOKS)

        if self.dialect.is_async:
            self.connection.run_async(watch)
        else:
            watch(self.driver)


def _check_commit(connection: LentConnection) -> None:
    if not connection.may_commit:
        connection.misused = True
        connection.undo()
        raise RuntimeError(DO_NOT_COMMIT)


def _check_statement(connection: LentConnection, _: object, statement: str, *__: object) -> None:
    if _ENDS_A_TRANSACTION.match(statement):
        connection.misused = True
        raise RuntimeError(DO_NOT_COMMIT)
