"""The ConnectionStore port on a SQL database. It sees secrets only as they are sealed."""

from typing import Any

import msgspec
import sqlalchemy as sa

from ...application.commit import ConnectionKey, ConnectionRow
from .database import Database


class SqlConnections:
    def __init__(self, database: Database) -> None:
        self._database, self._table = database, database.tables.connections
        self._one = sa.select(self._table).filter_by(
            tenant=sa.bindparam("tenant"), name=sa.bindparam("name")
        )

    async def get(self, key: ConnectionKey) -> ConnectionRow | None:
        rows = await self._database.quick_rows(self._one, **key._asdict())
        return _decoded(rows[0]) if rows else None

    async def all(self, tenant: str | None) -> list[ConnectionRow]:
        query = sa.select(self._table).order_by(*self._table.primary_key)
        rows = await self._database.rows(query.filter_by(tenant=tenant) if tenant else query)
        return list(map(_decoded, rows))

    async def reserve(self, row: ConnectionRow, seconds: float) -> bool:
        now = self._database.now
        return await self._change(
            row, self._table.c.reserved_until < now, reserved_until=now + seconds
        )

    async def release(self, row: ConnectionRow) -> None:
        await self._change(row, reserved_until=0.0)

    async def reseal(self, row: ConnectionRow, sealed: str, edition: str) -> None:
        released = {} if edition == row.edition else {"reserved_until": 0.0}
        await self._change(row, sealed=sealed, edition=edition, **released)

    async def _change(self, row: ConnectionRow, *only_if: Any, **values: object) -> bool:
        same = sa.update(self._table).filter_by(
            tenant=row.tenant, name=row.name, edition=row.edition
        )
        update = same.where(*only_if).values(**values)
        return await self._database.write(lambda c: c.execute(update).rowcount > 0)


def _decoded(stored: Any) -> ConnectionRow:
    row = ConnectionRow(*stored)
    return row._replace(state=msgspec.json.decode(stored[ConnectionRow._fields.index("state")]))
