"""A host that runs `dramatiq` already, with Enactor loaded into its workers."""

import signal
from pathlib import Path

import pytest
from dramatiq import Message
from dramatiq.brokers.redis import RedisBroker

from support.depot import calls, release
from support.graphs import line
from support.waiting import until

TASKS = """
import os, pathlib
import dramatiq, enactor.dramatiq
from dramatiq.brokers.redis import RedisBroker
from depot import engine

dramatiq.set_broker(RedisBroker(url=os.environ["ENACTOR_REDIS"]))
enactor.dramatiq.install(engine)

@dramatiq.actor
def their_own():
    pathlib.Path("theirs").touch()
"""


@pytest.fixture
def tasks(launch):
    Path("tasks.py").write_text(TASKS)


def test_its_workers_drive_runs_beside_its_own_actors_and_stop_in_good_order(
    tasks, launch, db_url, redis_server, client_of
):
    client = client_of(db_url, redis=redis_server.url)
    host = launch("dramatiq", "tasks", "-p", "2", "-t", "1", db=db_url, redis=redis_server.url)
    try:
        host.says("worker started", 2).says("ready for action", 2)
        run = client.start(line(hold="depot.hold"))
        until(calls)
        RedisBroker(url=redis_server.url).enqueue(Message("default", "their_own", (), {}, {}))
        until(Path("theirs").exists)
    finally:
        host.signal(signal.SIGTERM)
        try:
            host.says("worker stopping", 2)
        finally:
            release()
        code = host.exit_code()
    run = client.get(run.id)
    assert (code, run.status, run.unknown, len(calls())) == (0, "completed", [], 1)


def test_a_process_that_only_imports_the_module_starts_no_worker(tasks, launch, redis_server):
    probe = "import tasks, threading; print(threading.active_count())"
    process = launch("python", "-c", probe, redis=redis_server.url)
    assert (process.exit_code(), process.log) == (0, "1\n")
    assert not Path("enactor.db").exists()
