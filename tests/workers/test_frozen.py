"""A worker that is frozen in the middle of one of the engine's own transactions."""

import asyncio
import threading

import pytest

from enactor import StorageUnavailable
from enactor.adapters.storage.database import Database

LOCK = "SELECT pg_advisory_xact_lock(1)"


def test_postgres_takes_its_locks_away(postgres_url):
    locked, thawed = threading.Event(), threading.Event()

    def freeze(connection):
        connection.exec_driver_sql(LOCK)
        locked.set()
        thawed.wait(30)

    async def main():
        database = Database(postgres_url)
        frozen = asyncio.create_task(database.write(freeze, repeatable=False))
        await asyncio.to_thread(locked.wait)
        await database.write(lambda connection: connection.exec_driver_sql(LOCK))
        thawed.set()
        with pytest.raises(StorageUnavailable):
            await frozen
        await database.close()

    asyncio.run(main())
