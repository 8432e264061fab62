"""Run one workload on Enactor, with default settings, and print one JSON line of figures.

Every step is a `once` action that does nothing, and every run's result is checked.
"""

import argparse
import asyncio
import json
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import sqlalchemy as sa

from enactor import AsyncEngine, Engine, Run

Figures = dict[str, float]
STEPS = 10
IN_FLIGHT = 32
WARM_UP_SECONDS = 0.5
ITEM = {"value": 0}


async def nothing_async(params: dict[str, Any]) -> None:
    return None


def nothing(params: dict[str, Any]) -> None:
    return None


def chain(name: str, *types: str) -> dict[str, Any]:
    nodes: dict[str, Any] = {"start": {"type": "trigger.manual"}}
    for number, kind in enumerate(types):
        params = {"fields": {"value": 0}} if kind == "set" else {}
        nodes[f"step{number}"] = {"type": kind, "params": params}
    return {"name": name, "nodes": nodes, "edges": [f"{a} -> {b}" for a, b in pairwise(nodes)]}


def check(run: Run, items: int = 1) -> Run:
    if run.status != "completed" or run.output != [ITEM] * items:
        raise RuntimeError(f"run {run.id} is {run.status}: {run.error}")
    return run


def summary(latencies: list[float], seconds: float) -> Figures:
    return {
        "workflows_per_s": len(latencies) / seconds,
        "p50_ms": statistics.median(latencies) * 1e3,
    }


def async_engine(db: str, **options: Any) -> AsyncEngine:
    engine = AsyncEngine(db, **options)
    engine.action("nothing")(nothing_async)
    return engine


async def async_lanes(db: str, lanes: int, seconds: float) -> Figures:
    async def lane(until: float, latencies: list[float]) -> None:
        while (began := time.perf_counter()) < until:
            check(await engine.run("chain", ITEM))
            latencies.append(time.perf_counter() - began)

    async with async_engine(db) as engine:
        await engine.publish(chain("chain", *["nothing"] * STEPS))
        for length in (WARM_UP_SECONDS, seconds):
            latencies: list[float] = []
            began = time.perf_counter()
            await asyncio.gather(*(lane(began + length, latencies) for _ in range(lanes)))
        return summary(latencies, time.perf_counter() - began)


def blocking_lanes(db: str, lanes: int, seconds: float) -> Figures:
    def lane(until: float) -> list[float]:
        latencies = []
        while (began := time.perf_counter()) < until:
            check(engine.run("chain", ITEM))
            latencies.append(time.perf_counter() - began)
        return latencies

    with Engine(db) as engine, ThreadPoolExecutor(lanes) as threads:
        engine.action("nothing")(nothing)
        engine.publish(chain("chain", *["nothing"] * STEPS))
        for length in (WARM_UP_SECONDS, seconds):
            began = time.perf_counter()
            latencies = [
                each for some in threads.map(lane, [began + length] * lanes) for each in some
            ]
        return summary(latencies, time.perf_counter() - began)


async def long(db: str, steps: int) -> Figures:
    async with async_engine(db) as engine:
        await engine.publish(chain("long", "nothing"))
        check(await engine.run("long", ITEM))
        began = time.perf_counter()
        check(await engine.run("long", [ITEM] * steps), steps)
        return {"wall_s": time.perf_counter() - began}


async def commits(db: str) -> Figures:
    """Counted in the database: a run's stream has one row for each commit."""
    async with async_engine(db) as engine:
        await engine.publish(chain("effects", *["nothing"] * STEPS))
        await engine.publish(chain("mixed", *["nothing", "set"] * STEPS))
        runs = [check(await engine.run(name, ITEM)) for name in ("effects", "mixed")]
    schema = None if db.startswith("sqlite") else "enactor"
    table = sa.table("enactor_commits", sa.column("stream"), schema=schema)
    with sa.create_engine(db.replace("postgresql:", "postgresql+psycopg:")).connect() as connection:
        count = sa.select(sa.func.count()).select_from(table)
        effects, mixed = (
            connection.execute(count.filter_by(stream=r.id)).scalar_one() for r in runs
        )
    return {"commits_beyond_n": effects - STEPS, "commits_per_pure_node": (mixed - effects) / STEPS}


async def queued(db: str, count: int, **options: Any) -> Figures:
    """Fill the queue with no worker running, then time one worker draining it."""
    async with async_engine(db, worker=False, **options) as client:
        await client.publish(chain("job", *["nothing"] * 3))
        runs = await asyncio.gather(*(client.start("job", ITEM) for _ in range(count)))
        began = time.perf_counter()
        async with async_engine(db, **options):
            while await client.runs(status="queued", limit=1) or await client.runs(
                status="running", limit=1
            ):
                await asyncio.sleep(0.01)
            seconds = time.perf_counter() - began
        for run in runs:
            check(await client.get(run.id))
    return {"workflows_per_s": count / seconds}


WORKLOADS: dict[str, Callable[[str, float], Figures]] = {
    "concurrent": lambda db, seconds: asyncio.run(async_lanes(db, IN_FLIGHT, seconds)),
    "concurrent-blocking": lambda db, seconds: blocking_lanes(db, IN_FLIGHT, seconds),
    "chain": lambda db, seconds: asyncio.run(async_lanes(db, 1, seconds)),
    "long": lambda db, _: asyncio.run(long(db, 10_000)),
    "queued": lambda db, _: asyncio.run(queued(db, 1_000)),
    "commits": lambda db, _: asyncio.run(commits(db)),
}


def main(workloads: dict[str, Callable[[str, float], Figures]]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("workload", choices=workloads)
    parser.add_argument("--db", required=True, help="URL of an empty scratch database")
    parser.add_argument("--seconds", type=float, default=5, help="length of a timed loop")
    arguments = parser.parse_args()
    print(json.dumps(workloads[arguments.workload](arguments.db, arguments.seconds)))


if __name__ == "__main__":
    main(WORKLOADS)
