"""Help for hosts that keep their own tables in the engine's database."""

from typing import Any, TypeVar

_E = TypeVar("_E")


def share_sqlite(engine: _E) -> _E:
    """Make a host's SQLAlchemy engine, sync or async, safe beside a worker on one SQLite file."""
    from ...adapters.storage.sqlite import begin_immediately

    blocking: Any = getattr(engine, "sync_engine", engine)
    if blocking.dialect.name == "sqlite":
        begin_immediately(blocking)
    return engine
