"""Run one workload about waits and loops on Enactor, and print one JSON line of figures."""

import asyncio
import gc
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import psutil
from eventsourcing.persistence import Mapper
from ours import ITEM, Figures, async_engine, check, main

from enactor import AsyncEngine
from enactor.adapters.storage.group_commit import GroupWriter

SIGNAL = {"type": "wait.signal", "params": {"name": "go", "timeout": "30d"}}
PARKED = 100_000
SMALL_LOOP, LARGE_LOOP = 1_000, 10_000


def one_node(name: str, node: dict[str, Any]) -> dict[str, Any]:
    nodes = {"start": {"type": "trigger.manual"}, "it": node}
    return {"name": name, "nodes": nodes, "edges": ["start -> it"]}


async def signal(db: str, seconds: float) -> Figures:
    """The sender shares only the database with the worker, as another process would."""
    latencies = []
    async with AsyncEngine(db) as worker, AsyncEngine(db, worker=False) as client:
        await worker.publish(one_node("waits", SIGNAL))
        until = time.perf_counter() + seconds
        while time.perf_counter() < until:
            started = await worker.start("waits")
            await asyncio.sleep(0.02 + random.uniform(0, 0.01))
            began = time.perf_counter()
            await client.signal(started.id, "go", ITEM)
            check(await worker.wait(started.id))
            latencies.append(time.perf_counter() - began)
    return {"p50_ms": statistics.median(latencies) * 1e3}


async def parked(db: str) -> Figures:
    """What it costs a worker to have runs parked, counted from the first tenth of them on."""

    async def park(count: int) -> int:
        async def lane() -> None:
            for _ in range(count // 50):
                if (await engine.start("waits")).status != "waiting":
                    raise RuntimeError("a run did not park")

        await asyncio.gather(*(lane() for _ in range(50)))
        gc.collect()
        resident_bytes: int = psutil.Process().memory_info().rss
        return resident_bytes

    async with AsyncEngine(db) as engine:
        await engine.publish(one_node("waits", SIGNAL))
        await engine.publish(one_node("timer", {"type": "wait.delay", "params": {"for": 0.2}}))
        before, after = await park(PARKED // 10), await park(PARKED - PARKED // 10)
        lateness = []
        for _ in range(20):
            run = check(await engine.run("timer", ITEM))
            lateness.append((run.visit("it").duration_seconds or 0) - 0.2)
        wall, cpu = time.perf_counter(), time.process_time()
        await asyncio.sleep(10)
        idle = (time.process_time() - cpu) / (time.perf_counter() - wall)
    return {
        "kib_per_workflow": max(after - before, 0) / 1024 / (PARKED - PARKED // 10),
        "worst_timer_ms": max(lateness) * 1e3,
        "idle_cpu_percent": idle * 100,
    }


@contextmanager
def counting_bytes() -> Iterator[Figures]:
    """Counts the events, snapshots and waits that go to the database and come from it."""
    counted = {"read": 0.0, "written": 0.0}
    decode, submit = Mapper.to_domain_event, GroupWriter.submit

    def counting_decode(mapper: Any, stored: Any) -> Any:
        counted["read"] += len(stored.state)
        return decode(mapper, stored)

    def counting_submit(writer: GroupWriter, rows: Any) -> Any:
        counted["written"] += rows.size_bytes
        return submit(writer, rows)

    with (
        patch.object(Mapper, "to_domain_event", counting_decode),
        patch.object(GroupWriter, "submit", counting_submit),
    ):
        yield counted


async def loop(db: str, with_signals: bool) -> Figures:
    """The cost of a large loop as a multiple of a small one's, reading the result back included.

    With signals, a client sends each one only once it has seen the run park.
    """
    nodes = (
        {"go": SIGNAL, "step": {"type": "nothing"}}
        if with_signals
        else {"step": {"type": "nothing"}}
    )
    body = {"nodes": nodes, "edges": ["go -> step"] if with_signals else []}

    async def cost(count: int) -> Figures:
        with counting_bytes() as counted:
            began = time.perf_counter()
            started = await client.start("loop", [ITEM] * count)
            while (await worker.wait(started.id)).status == "waiting":
                await client.signal(started.id, "go")
            check(await client.get(started.id), count)
            return counted | {"time": time.perf_counter() - began}

    async with async_engine(db) as worker, AsyncEngine(db, worker=False) as client:
        await worker.publish(one_node("loop", {"type": "for_each", "body": body}))
        await cost(100)
        small = [await cost(SMALL_LOOP) for _ in range(3)]
        large = await cost(LARGE_LOOP)
    ratios = {what: large[what] / statistics.median(each[what] for each in small) for what in large}
    return ratios | {"bytes": max(ratios["read"], ratios["written"]), "large_s": large["time"]}


WORKLOADS: dict[str, Callable[[str, float], Figures]] = {
    "signal": lambda db, seconds: asyncio.run(signal(db, seconds)),
    "parked": lambda db, _: asyncio.run(parked(db)),
    "loop": lambda db, _: asyncio.run(loop(db, with_signals=False)),
    "loop-signals": lambda db, _: asyncio.run(loop(db, with_signals=True)),
}

if __name__ == "__main__":
    main(WORKLOADS)
