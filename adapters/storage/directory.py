"""The Directory port on a SQL database."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from ...application.commit import DefinitionRow, RunRow
from ...application.ports import RunFilter
from .database import Database


class SqlDirectory:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._runs = runs = database.tables.runs
        self._one = sa.select(runs).where(runs.c.id == sa.bindparam("id"))
        among = database.among(runs.c.id, "ids")
        self._at_rest = sa.select(runs.c.id).where(among, runs.c.at_rest)

    async def run(self, run_id: str) -> RunRow | None:
        return next((RunRow(*row) for row in await self._rows(self._one, id=run_id)), None)

    async def runs(self, tenant: str, wanted: RunFilter) -> list[RunRow]:
        runs = self._runs
        query = sa.select(runs).filter_by(tenant=tenant)
        if wanted.workflow is not None:
            query = query.filter_by(workflow=wanted.workflow)
        if wanted.status is not None:
            query = query.filter_by(status=wanted.status)
        if wanted.with_unknown:
            query = query.where(runs.c.unknown > sa.literal_column("0"))  # as in its index
        if wanted.before is not None:
            query = query.where(runs.c.id < wanted.before)
        newest = query.order_by(runs.c.id.desc()).limit(wanted.limit)
        return [RunRow(*row) for row in await self._rows(newest)]

    async def at_rest(self, run_ids: Sequence[str]) -> list[str]:
        return [row.id for row in await self._rows(self._at_rest, ids=list(run_ids))]

    async def definitions(self, tenant: str) -> list[DefinitionRow]:
        table = self._database.tables.definitions
        query = sa.select(table).filter_by(tenant=tenant).order_by(table.c.name)
        return [DefinitionRow(*row) for row in await self._rows(query)]

    async def _rows(self, query: sa.Executable, **values: object) -> Sequence[Any]:
        return await self._database.read(lambda connection: connection.execute(query, values).all())
