"""Wake-ups through Dramatiq. Where polling is off, only a wake-up can move a run."""

import asyncio
import signal
import threading
from contextlib import suppress

import psycopg
import pytest
import redis
import sqlalchemy as sa

from enactor import Engine, InvalidInput, action
from enactor.adapters.dispatch.dispatcher import DramatiqDispatcher
from enactor.adapters.dispatch.line import Line, Receiver
from enactor.adapters.storage.database import Database
from enactor.adapters.storage.identity import identify
from enactor.adapters.storage.storage import Storage
from enactor.adapters.storage.urls import parse_url
from support.graphs import line, set_
from support.redis import PASSWORD
from support.waiting import until

QUICK = line(it=set_(done=True))


@pytest.fixture
def sleeper(open_engine, redis_server, monkeypatch):
    """Opens a worker that never polls, and returns once it has nothing more to look for."""
    monkeypatch.setattr(DramatiqDispatcher, "poll_seconds", 3_600)
    looks, listen = [], DramatiqDispatcher.listen

    def counting(self, wake):
        return listen(self, lambda run_ids: (wake(run_ids), looks.append(self)))

    monkeypatch.setattr(DramatiqDispatcher, "listen", counting)

    def sleeper(*nodes):
        engine = open_engine(*nodes, redis=redis_server.url, lease="1h")
        until(lambda: engine._assembly.storage.dispatcher in looks)
        return engine

    return sleeper


@pytest.fixture
def client(open_engine, redis_server):
    return open_engine(worker=False, redis=redis_server.url)


def hanging_action():
    began, cancelled = threading.Event(), threading.Event()

    @action("hang")
    async def hang(params):
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    return hang, began, cancelled


def test_a_start_wakes_a_worker_and_leaves_no_message_behind(sleeper, client, redis_server):
    sleeper()
    assert [client.run(QUICK, timeout=20).status for _ in range(5)] == ["completed"] * 5
    until(lambda: not redis_server.client.keys("*wake-ups*"))
    assert {key.partition(":")[0] for key in redis_server.client.scan_iter()} == {"enactor"}


def test_a_start_in_the_hosts_transaction_wakes_a_worker(sleeper, client, db_url, monkeypatch):
    # The wake-up goes just before the commit, and the second look must not beat that.
    monkeypatch.setattr("enactor.adapters.dispatch.dispatcher._HEAD_START_SECONDS", 1)
    sleeper()
    host = sa.create_engine(parse_url(db_url), poolclass=sa.NullPool)
    with host.begin() as connection:
        run = client.start(QUICK, connection=connection)
    assert client.wait(run.id, 20).status == "completed"


def test_a_run_is_taken_whichever_worker_gets_its_message(sleeper, client):
    rare = action("rare")(lambda params: None)
    client.register(rare)
    sleeper(), sleeper(), sleeper(rare)
    statuses = [client.run(line(it="rare"), timeout=20).status for _ in range(8)]
    assert statuses == ["completed"] * 8


def test_a_cancel_reaches_the_handler_whichever_worker_gets_its_message(sleeper, client):
    hang, began, cancelled = hanging_action()
    client.register(hang)
    sleeper(hang), sleeper(hang), sleeper(hang)
    for _ in range(6):
        began.clear(), cancelled.clear()
        run = client.start(line(it="hang"))
        assert began.wait(20)
        client.cancel(run.id)
        assert cancelled.wait(20)


def test_a_cancel_reaches_the_handler_while_redis_is_down(open_engine, client, redis_server):
    hang, began, cancelled = hanging_action()
    run = open_engine(hang, redis=redis_server.url, lease="1h").start(line(it="hang"))
    assert began.wait(20)
    redis_server.stop()
    client.cancel(run.id)
    assert cancelled.wait(20)


def test_work_that_came_while_redis_was_away_is_found_when_it_is_back(
    sleeper, client, redis_server
):
    sleeper()
    redis_server.stop()
    run = client.start(QUICK)
    redis_server.start()
    assert client.wait(run.id, 20).status == "completed"
    until(redis_server.listeners)
    redis_server.client.flushall(), redis_server.client.script_flush()
    assert client.run(QUICK, timeout=20).status == "completed"


def test_no_commit_waits_for_a_redis_that_hangs(open_engine, redis_server):
    patient = f"{redis_server.url}?socket_timeout=3600"
    client = open_engine(worker=False, redis=patient)
    open_engine(redis=patient)
    redis_server.process.send_signal(signal.SIGSTOP)
    runs = [client.start(QUICK) for _ in range(120)]
    assert {client.wait(run.id, 20).status for run in runs} == {"completed"}


def test_an_unreadable_message_holds_nothing_up(sleeper, client, redis_server):
    sleeper()
    (channel,) = redis_server.client.pubsub_channels()
    redis_server.client.hset(f"{channel}:wake-ups.msgs", "bad", "not JSON")
    redis_server.client.rpush(f"{channel}:wake-ups", "bad")
    assert [client.run(QUICK, timeout=20).status for _ in range(2)] == ["completed"] * 2
    assert not redis_server.client.hexists(f"{channel}:wake-ups.msgs", "bad")


def test_messages_do_not_pile_up_while_no_worker_runs(client, redis_server):
    client.start(QUICK)
    client.close()
    assert redis_server.client.dbsize() == 0


def test_a_message_goes_to_one_worker_of_its_own_database(redis_server):
    raw = redis.Redis.from_url(redis_server.url)
    stranger, first, second = (Receiver(Line(raw, name)) for name in ("theirs", "ours", "ours"))
    for each in (stranger, first, second):
        each.subscribe()
        assert until(lambda each=each: each.receive() is not None)
    Line(raw, "ours").send(["a", "b"])
    assert [each.receive() for each in (stranger, first, second)] == [None, [["a", "b"]], []]


def test_a_database_has_one_name_by_any_url_and_shares_it_with_no_other(
    postgres, postgres_url, tmp_path
):
    def name(url):
        database = Database(url)
        try:
            return identify(database)
        finally:
            asyncio.run(database.close())

    other = postgres.new_database()
    files = [f"sqlite:///{tmp_path}/{each}.db" for each in "ab"]
    assert len({name(url) for url in (postgres_url, other, *files)}) == 4
    postgres.drop(other)
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE ROLE humble LOGIN IN ROLE pg_read_all_data")
    humble = postgres_url.replace("postgres@127.0.0.1", "humble@127.0.0.1")
    assert name(humble) == name(postgres_url)


@pytest.mark.parametrize("through_redis", [False, True], ids=["database", "redis"])
def test_an_announcement_wakes_every_other_worker(db_url, redis_server, through_redis):
    async def main():
        url = redis_server.url if through_redis else None
        speaker, *hearers = storages = [Storage(db_url, url) for _ in range(3)]
        woken = [asyncio.Event() for _ in hearers]
        tasks = [
            asyncio.create_task(each.dispatcher.listen(lambda _, event=event: event.set()))
            for each, event in zip(hearers, woken, strict=True)
        ]
        for _ in range(3):  # the first may be the wake-up with which listening begins
            while not all(event.is_set() for event in woken):
                speaker.dispatcher.announce()
                await asyncio.sleep(0.1)
            for event in woken:
                event.clear()
        listening = [not task.done() for task in tasks]
        for task in tasks:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
        for each in storages:
            await each.close()
        return listening

    assert asyncio.run(asyncio.wait_for(main(), 30)) == [True, True]


def test_with_redis_postgres_is_not_asked_to_listen_or_notify(postgres_url, redis_server):
    with psycopg.connect(postgres_url, autocommit=True) as spy:
        spy.execute("LISTEN enactor_work")
        with (
            Engine(postgres_url, redis=redis_server.url),
            Engine(postgres_url, redis=redis_server.url, worker=False) as client,
        ):
            assert client.run(QUICK, timeout=20).status == "completed"
            listening = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'"
            assert spy.execute(f"{listening} AND datname = current_database()").fetchone() == (0,)
        spy.execute("NOTIFY enactor_work, 'the end'")
        assert next(spy.notifies(timeout=20)).payload == "the end"


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "http://:hunter2@127.0.0.1",
        "redis://:hunter2",
        "redis://:hunter2/x@127.0.0.1",
        "redis://:2#hunter2@127.0.0.1",
        "redis://:hunter2@127.0.0.1?colour=red",
        "redis://:hunter2@127.0.0.1?socket_timeout=soon",
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(sqlite_url, url):
    with pytest.raises(InvalidInput, match="the Redis URL must be like") as refused:
        Engine(sqlite_url, redis=url)
    assert "hunter2" not in str(refused.value)
    assert refused.value.__context__ is None


def test_a_wrong_password_costs_only_latency_and_is_not_logged(sqlite_url, redis_server, caplog):
    url = redis_server.url.replace(PASSWORD, "hunter2")
    with Engine(sqlite_url, redis=url) as worker, Engine(sqlite_url, worker=False) as client:
        assert client.run(QUICK, timeout=20).status == "completed"
        until(lambda: "Redis cannot be used" in caplog.text)
    assert "hunter2" not in caplog.text + repr(worker.settings)
