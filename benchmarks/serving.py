"""Run one workload on a real `enactor serve` process, and print one JSON line of figures.

This process is the client. It speaks only as much HTTP as it must, so as to leave the cores to the
server and the database. Every request carries a key, and every answer is checked.
"""

import asyncio
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa
from ours import (
    IN_FLIGHT,
    ITEM,
    STEPS,
    WARM_UP_SECONDS,
    Figures,
    async_engine,
    chain,
    check,
    main,
    summary,
)

HERE = Path(__file__).resolve().parent
FEW_RUNS, MANY_RUNS = 10_000, 1_000_000
VIEWED_RUNS = 2_000  # these have their histories; there are far more than any cache holds
CLONE = "cccccccc"  # in the id of each of the others
PAGE = 50
FILTERS = {  # and how many runs each finds
    **dict.fromkeys(("", "&workflow=chain", "&status=completed"), PAGE),
    **dict.fromkeys(("&status=failed", "&unknown=true"), 0),
}

engine = async_engine("sqlite:///unused.db")  # the server's app; its command names the database


class Client:
    """One connection, kept alive."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, key: str):
        self._reader, self._writer, self._key = reader, writer, key

    async def ask(self, method: str, path: str, body: bytes = b"") -> bytes:
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self._key}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self._writer.write(head.encode() + body)
        answered = await self._reader.readuntil(b"\r\n\r\n")
        length = answered.partition(b"content-length: ")[2].partition(b"\r\n")[0]
        content = await self._reader.readexactly(int(length))
        if not answered.startswith(b"HTTP/1.1 20"):
            raise RuntimeError(f"{method} {path}: {content.decode()}")
        return content


class Result(msgspec.Struct):
    """As much of a run as `check` looks at."""

    id: str
    status: str
    output: list[Any]
    error: Any


def checked(content: bytes) -> None:
    run: Any = msgspec.json.decode(content, type=Result)
    check(run)


async def prepare(db: str) -> str:
    """Publish the workflow. Gives a key."""
    async with async_engine(db, worker=False) as admin:
        await admin.publish(chain("chain", *["nothing"] * STEPS))
        return (await admin.keys.create(actor="bench", roles=["start", "view"])).secret


@asynccontextmanager
async def serving(db: str, key: str, connections: int) -> AsyncIterator[list[Client]]:
    command = [Path(sys.executable).with_name("enactor"), "serve", "--app", "serving:engine"]
    options = ["--db", db, "--port", "0"]
    async with AsyncExitStack() as stack:
        server = stack.enter_context(
            subprocess.Popen([*command, *options], cwd=HERE, stdout=subprocess.PIPE, text=True)
        )
        stack.callback(server.terminate)
        if not (found := re.search(r"http://(.+):(\d+)", server.stdout.readline())):
            raise RuntimeError("the server did not start")
        clients = []
        for _ in range(connections):
            reader, writer = await asyncio.open_connection(found[1], int(found[2]))
            stack.callback(writer.close)
            clients.append(Client(reader, writer, key))
        yield clients


async def concurrent(db: str, seconds: float) -> Figures:
    body = json.dumps({"workflow": "chain", "input": ITEM}).encode()

    async def lane(client: Client, until: float, latencies: list[float]) -> None:
        while (began := time.perf_counter()) < until:
            checked(await client.ask("POST", "/v1/runs?wait=30", body))
            latencies.append(time.perf_counter() - began)

    async with serving(db, await prepare(db), IN_FLIGHT) as clients:
        for length in (WARM_UP_SECONDS, seconds):
            latencies: list[float] = []
            began = time.perf_counter()
            await asyncio.gather(*(lane(each, began + length, latencies) for each in clients))
        return summary(latencies, time.perf_counter() - began)


async def stored(db: str, seconds: float) -> Figures:
    """How many times as long a request takes with many runs stored as with few."""
    key = await prepare(db)
    async with async_engine(db) as library:
        started = (library.run("chain", ITEM) for _ in range(VIEWED_RUNS))
        real = sorted(check(run).id for run in await asyncio.gather(*started))
    medians = []
    for had, count in pairwise((VIEWED_RUNS, FEW_RUNS, MANY_RUNS)):
        clone(db, range(had // VIEWED_RUNS, count // VIEWED_RUNS))
        async with serving(db, key, 1) as (client,):
            medians.append(await look(client, real, seconds))
    few, many = medians
    growth = {path: many[path] / few[path] for path in few}
    return {"view_growth": growth.pop("view"), "list_growth": max(growth.values())}


async def look(client: Client, real: list[str], seconds: float) -> Figures:
    """The median time of a view, and of a page under each filter, from a random place."""

    async def timed(name: str, path: str) -> bytes:
        began = time.perf_counter()
        content = await client.ask("GET", path)
        latencies[name].append(time.perf_counter() - began)
        return content

    for length in (WARM_UP_SECONDS, seconds):
        latencies, until = defaultdict[str, list[float]](list), time.perf_counter() + length
        while time.perf_counter() < until:
            checked(await timed("view", f"/v1/runs/{random.choice(real)}"))
            for query, expected in FILTERS.items():
                path = f"/v1/runs?after={random.choice(real[PAGE:])}{query}"
                if len(json.loads(await timed(query, path))["items"]) != expected:
                    raise RuntimeError(f"{path} gave the wrong runs")
    return {name: statistics.median(times) for name, times in latencies.items()}


def clone(db: str, copies: range) -> None:
    """Copy each real run's row and first commit, under ids that sort beside its own."""
    database = sa.create_engine(db.replace("postgresql:", "postgresql+psycopg:"))
    schema = None if db.startswith("sqlite") else "enactor"
    marks = sa.table("marks", sa.column("mark", sa.Text))
    with database.begin() as connection:
        connection.execute(sa.text("CREATE TEMPORARY TABLE marks (mark text)"))
        connection.execute(sa.insert(marks), [{"mark": f"{CLONE}{n:04x}"} for n in copies])
        for name, key in (("enactor_commits", "stream"), ("enactor_runs", "id")):
            table = sa.Table(name, sa.MetaData(schema), autoload_with=connection)
            old, kept = table.c[key], [c for c in table.c if c.name not in (key, "position")]
            new = sa.func.substr(old, 1, 20, type_=sa.Text) + marks.c.mark
            is_real = ~old.contains(CLONE) & ~old.contains("/")
            is_first = table.c.version == 1 if key == "stream" else sa.true()
            rows = sa.select(new, *kept).join_from(table, marks, sa.true()).where(is_real, is_first)
            connection.execute(table.insert().from_select([old, *kept], rows))
    if schema:  # or autovacuum would do it during the measurement
        with database.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            connection.execute(sa.text("VACUUM ANALYZE"))
    database.dispose()


WORKLOADS: dict[str, Callable[[str, float], Figures]] = {
    "concurrent": lambda db, seconds: asyncio.run(concurrent(db, seconds)),
    "stored": lambda db, seconds: asyncio.run(stored(db, seconds)),
}

if __name__ == "__main__":
    main(WORKLOADS)
