"""`enactor worker`, as a real process."""

import signal
from pathlib import Path

import pytest

from support.depot import calls, release
from support.graphs import line
from support.postgres import PostgresServer
from support.redis import PASSWORD
from support.waiting import until

NOTE = line(note="depot.note")
HOLD_THEN_NOTE = line(hold="depot.hold", note="depot.note")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=lambda each: each.name)
def test_a_deploy_finishes_the_attempt_and_hands_the_rest_over(
    db_url, launch_worker, client_of, stop
):
    client, old = client_of(db_url), launch_worker(db_url, lease="1h")
    run = client.start(HOLD_THEN_NOTE)
    until(calls)
    old.signal(stop)
    old.says("worker stopping")
    new = launch_worker(db_url).says("worker started")
    later = client.run(NOTE, timeout=30)
    release()
    assert old.exit_code() == 0
    run = client.wait(run.id, 30)
    assert (run.status, run.unknown, later.status) == ("completed", [], "completed")
    assert calls() == [("hold", old.pid), ("note", new.pid), ("note", new.pid)]
    assert old.log.endswith("worker stopped\n")
    assert "WARNING" not in old.log + new.log


def test_an_attempt_that_outlasts_the_grace_is_unknown(sqlite_url, launch_worker, client_of):
    client, worker = client_of(sqlite_url), launch_worker(sqlite_url, grace=0.1)
    run = client.start(HOLD_THEN_NOTE)
    until(calls)
    worker.signal(signal.SIGTERM)
    assert worker.exit_code() == 0
    assert [each.node for each in client.get(run.id).unknown] == ["hold"]


def test_a_second_signal_ends_it_at_once(sqlite_url, launch_worker, client_of):
    worker = launch_worker(sqlite_url, grace="1h")
    client_of(sqlite_url).start(HOLD_THEN_NOTE)
    until(calls)
    worker.signal(signal.SIGTERM)
    worker.says("worker stopping").signal(signal.SIGTERM)
    assert worker.exit_code() == -signal.SIGTERM


def test_it_outlasts_postgres_being_down_at_the_start_and_later(
    postgres_programs, launch_worker, client_of
):
    with PostgresServer(postgres_programs) as server:
        url = server.new_database()
        server.stop()
        try:
            worker = launch_worker(url, lease=1).says("waiting to start")
            impatient = launch_worker(url).says("waiting to start")
            impatient.signal(signal.SIGTERM)
            assert impatient.exit_code() == 0
        finally:
            server.start()
        client = client_of(url)
        run = client.start(HOLD_THEN_NOTE)
        until(calls)
        server.stop()
        try:
            release()
            worker.says("the lease could not be renewed")
        finally:
            server.start()
        run = client.wait(run.id, 30)
        assert (run.status, run.unknown) == ("completed", [])
        assert calls() == [("hold", worker.pid), ("note", worker.pid)]
        assert "Traceback" not in worker.log


def test_it_outlasts_redis_being_down_at_the_start_and_later(
    sqlite_url, redis_server, launch_worker, client_of
):
    client = client_of(sqlite_url, redis=redis_server.url)
    redis_server.stop()
    worker = launch_worker(sqlite_url, "--redis", redis_server.url)
    for outage in (1, 2):
        worker.says("Redis cannot be used", outage)
        assert client.run(NOTE, timeout=30).status == "completed"
        redis_server.start()
        worker.says("Redis is back", outage)
        assert client.run(NOTE, timeout=30).status == "completed"
        redis_server.stop()
    worker.signal(signal.SIGTERM)
    assert worker.exit_code() == 0
    assert PASSWORD not in worker.log
    assert "Traceback" not in worker.log


def test_its_options_outrank_the_apps_settings(sqlite_url, launch_worker):
    options = ["--queue", "mail", "--queue", "bulk"]
    worker = launch_worker(sqlite_url, *options, worker="false", queues="other")
    assert "queues: mail, bulk;" in worker.says("worker started").log


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--app", "depot:engin"], "engine"),
        (["--redis", "localhost"], "the Redis URL must be like"),
        (["--db", "sqlite:///no/such/folder.db"], "does not exist"),
    ],
)
def test_what_waiting_cannot_mend_ends_it(launch, arguments, complaint):
    worker = launch("enactor", "worker", *arguments)
    assert worker.exit_code() == 2
    assert complaint in worker.log
    assert "Traceback" not in worker.log


def test_an_apps_own_logging_is_kept(launch):
    Path("loud.py").write_text(
        "import logging\nfrom depot import engine\n"
        "logging.basicConfig(level='INFO', format='ours: %(message)s')\n"
    )
    worker = launch("enactor", "worker", "--app", "loud:engine").says("worker started")
    assert [each.split(":")[0] for each in worker.log.splitlines() if "worker" in each] == ["ours"]
