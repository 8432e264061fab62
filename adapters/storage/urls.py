"""Reading a database URL. No message repeats any of it, since it may hold a password."""

import re
from pathlib import Path

import sqlalchemy as sa

from ...domain.refusals import InvalidInput

# Without these, a server that vanishes is waited for until the operating system gives up.
_POSTGRES_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "20", "tcp_user_timeout": "30000"}
# The rest of such a password would be taken for the host, and shown when that is not found.
_AT_SIGN_IN_PASSWORD = re.compile(r"[^:]*://[^:/]*:[^@]*@(?:[^?]*|[^/=]*)@")


def parse_url(text: str) -> sa.URL:
    """The URL with the driver that Enactor uses, whichever the host's own names."""
    if _AT_SIGN_IN_PASSWORD.match(text):
        raise InvalidInput("in the database URL, write an @ that is part of the password as %40")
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
