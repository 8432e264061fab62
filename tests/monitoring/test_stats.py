from enactor import Engine
from support.graphs import line, signal
from support.postgres import PostgresServer


def test_runs_are_counted_by_status_and_by_queue(open_engine):
    engine = open_engine(queues=["default"])
    engine.run(line())
    engine.cancel(engine.run(line(go=signal())).id)
    engine.run(line(go=signal()))
    oldest, _ = (engine.start(line(), queue="bulk") for _ in range(2))
    stats = engine.stats()
    assert {status: n for status, n in stats.unfinished.items() if n} == {"queued": 2, "waiting": 1}
    assert (
        stats.finished
        == stats.finished_in_24_hours
        == {"completed": 1, "failed": 0, "cancelled": 1}
    )
    bulk = stats.queues[0]
    assert (bulk.queue, bulk.queued, bulk.oldest_queued_at, stats.workers) == (
        "bulk",
        2,
        oldest.created_at,
        1,
    )


def test_what_ended_over_a_day_ago_is_only_in_the_total(stage):
    stage.run(line())
    stage.advance("25h")
    assert (
        stage.stats().finished["completed"],
        stage.stats().finished_in_24_hours["completed"],
    ) == (1, 0)


def test_it_is_ready_only_with_a_worker(open_engine):
    server = open_engine(worker=False)
    assert (server.health().healthy, server.health().ready) == (True, False)
    assert (open_engine().health().worker, server.health().ready) == (True, True)


def test_it_is_not_healthy_without_its_database(postgres_programs):
    with PostgresServer(postgres_programs) as postgres:
        engine = Engine(postgres.new_database(), worker=False)
        assert engine.health().healthy
    assert (engine.health().healthy, engine.health().database) == (False, False)
    engine.close()
