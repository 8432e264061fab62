"""The write path: commits as table rows, and the one function that stores them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from ...application.commit import Commit, Guard, RunRow
from .codec import SNAPSHOT_FORMAT, Codec, CommitEnvelope, SnapshotEnvelope
from .database import Database
from .tables import Tables

WAKE_CHANNEL = "enactor_work"
# A host's open transaction can hold a receipt that a batch also wants. The rest must not wait.
BATCH_LOCK_TIMEOUT = "lock_timeout = '50ms'"

Row = dict[str, Any]

_ONE = sa.literal_column("1", sa.Integer)


@dataclass(slots=True)
class Rows:
    """Any number of commits, encoded."""

    by_table: dict[sa.Table, list[Row]] = field(default_factory=dict)
    guards: Iterable[Guard] = ()
    wakes_a_worker: bool = False
    size_bytes: int = 0

    @classmethod
    def merged(cls, parts: Iterable["Rows"]) -> "Rows":
        whole, guards = cls(), set[Guard]()
        for part in parts:
            for table, rows in part.by_table.items():
                whole.by_table.setdefault(table, []).extend(rows)
            guards.update(part.guards)
            whole.wakes_a_worker |= part.wakes_a_worker
        whole.guards = guards
        return whole


def encode(commit: Commit, tables: Tables, codec: Codec) -> Rows:
    by_table: dict[sa.Table, list[Row]] = {}
    size, wakes = 0, False
    for stream, version, events, snapshot in commit.appends:
        state = codec.commits.to_stored_event(CommitEnvelope(stream, version, events)).state
        row = {"stream": stream, "version": version, "state": state}
        by_table.setdefault(tables.commits, []).append(row)
        size += len(state)
        if snapshot is not None:
            state = codec.snapshots.to_stored_event(
                SnapshotEnvelope(stream, version, snapshot)
            ).state
            row = row | {"format": SNAPSHOT_FORMAT, "state": state}
            by_table.setdefault(tables.snapshots, []).append(row)
            size += len(state)
    for projected in commit.rows:
        table = tables.runs if isinstance(projected, RunRow) else tables.definitions
        by_table.setdefault(table, []).append(projected._asdict())
        wakes |= isinstance(projected, RunRow) and projected.wakes_a_worker
    if commit.receipts:
        by_table[tables.receipts] = [asdict(receipt) for receipt in commit.receipts]
    return Rows(by_table, commit.guards, wakes, size)


def dialect_insert(table: sa.Table, is_sqlite: bool) -> Any:
    return (sqlite if is_sqlite else postgresql).insert(table)


def replacing_if_projection(insert: Any) -> Any:
    """Make an insert overwrite the row with its key, where the table allows that."""
    table = insert.table
    if not table.info.get("upsert"):
        return insert
    changing = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=changing)


def guard_check(commits: sa.Table, stream: Any, version: Any) -> sa.Insert:
    """Insert the stream's next commit again: nothing if there is none, and else a conflict."""
    newer = sa.select(commits).where(
        commits.c.stream == stream, commits.c.version == version + _ONE
    )
    return sa.insert(commits).from_select(list(commits.columns), newer)


class Store:
    def __init__(self, database: Database) -> None:
        tables = database.tables
        self._notifies = not database.is_sqlite
        self.inserts = {
            table: replacing_if_projection(dialect_insert(table, database.is_sqlite))
            for table in tables.metadata.tables.values()
        }
        self._guard = guard_check(
            tables.commits, sa.bindparam("guarded"), sa.bindparam("at", type_=sa.Integer)
        )

    def __call__(self, rows: Rows, connection: sa.Connection) -> None:
        """Store rows in the connection's transaction, whoever's it is."""
        for table, some in rows.by_table.items():
            connection.execute(self.inserts[table], some)
        for stream, version in rows.guards:
            connection.execute(self._guard, {"guarded": stream, "at": version})
        if rows.wakes_a_worker and self._notifies:
            connection.execute(sa.select(sa.func.pg_notify(WAKE_CHANNEL, "")))
