from concurrent.futures import ThreadPoolExecutor

import pytest

from enactor import ActionFailed, Engine, InvalidInput, action
from support.graphs import call, line, node, signal
from support.sql import transaction


def read_all(read, after=None, limit=100):
    events = []
    while (page := read(after=after, limit=limit)).events or page.cursor != after:
        events, after = events + page.events, page.cursor
    return events


def test_a_history_reads_the_same_in_pages_of_any_size_and_says_when_it_is_over(engine):
    run = engine.run(line(go=signal()), {"at": 5})
    assert not engine.history(run.id).ended
    engine.signal(run.id, "go")
    engine.wait(run.id)
    whole = engine.history(run.id)
    assert (whole.events[0].type, whole.events[0].data["items"][0]["data"]) == (
        "execution.started",
        {"at": 5},
    )
    assert (whole.ended, engine.history(run.id, limit=3).ended) == (True, False)
    for limit in (1, 3):
        assert read_all(lambda **how: engine.history(run.id, **how), limit=limit) == whole.events
    assert engine.history(run.id, after=whole.events[4].cursor).events == whole.events[5:]


def test_the_feed_has_definitions_keys_and_runs_of_one_tenant(engine):
    engine.acting_as(tenant="other").publish(line())
    engine.publish(line())
    key, run = engine.keys.create(actor="ann", roles=["view"]), engine.run("test")
    published, issued, *rest = engine.feed().events
    assert (published.type, published.workflow, published.run) == (
        "definition.published",
        "test",
        None,
    )
    assert (issued.type, issued.data["key"], issued.workflow) == ("key.issued", key.id, None)
    assert [(e.type, e.data) for e in rest] == [
        (e.type, e.data) for e in engine.history(run.id).events
    ]


def test_a_commit_that_comes_late_is_not_skipped(postgres_url):
    with Engine(postgres_url) as engine:
        engine.publish(line())
        with transaction(postgres_url) as connection:
            late = engine.start("test", connection=connection)
            early = engine.run("test")
            first = engine.feed()
        engine.wait(late.id)
        assert {each.run for each in first.events} == {None, early.id}
        assert engine.feed(after=first.cursor).events[0].run == late.id


def test_readers_that_follow_busy_writers_all_see_every_event_once_in_order(open_engine):
    async def step():
        pass

    writers = [open_engine(action("step")(step)) for _ in range(2)]
    graph = line(a="step", b="step", c="step")

    def follow(engine):
        events, after = [], None
        while sum(each.type == "execution.finished" for each in events) < 40:
            page = engine.feed(after=after, limit=50, wait=5)
            events, after = events + page.events, page.cursor
        return events + read_all(engine.feed, after)

    with ThreadPoolExecutor(2) as pool:
        following = [pool.submit(follow, each) for each in writers]
        runs = [each.start(graph).id for _ in range(20) for each in writers]
        first, second = (each.result() for each in following)
    assert first == second
    for run in runs:
        stored = read_all(lambda run=run, **how: writers[0].history(run, **how))
        assert [(e.type, e.data) for e in first if e.run == run] == [
            (e.type, e.data) for e in stored
        ]


def test_latest_skips_the_past_and_a_wait_ends_with_the_first_news(engine):
    engine.run(line())
    now = engine.feed(after="latest")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(engine.feed, after=now.cursor, wait=60)
        run = engine.run(line())
        assert (now.events, {each.run for each in waiting.result().events}) == ([], {run.id})


@pytest.mark.parametrize("cursor", ["x", "1", "-1-0", "9" * 30 + "-0", 5])
def test_a_cursor_that_is_none_of_ours_is_refused(lone_engine, cursor):
    with pytest.raises(InvalidInput, match="not a cursor"):
        lone_engine.feed(after=cursor)


def test_a_history_that_has_ended_gets_no_more_events(stage):
    stage.stub("flaky", ActionFailed("busy", retryable=True), {})
    stage.publish(line("child", flaky=node("flaky", retry={"attempts": 1})))
    run = stage.start(line(child=call("child", retry={"attempts": 2, "backoff": 60})))
    stage.settle()
    child = stage.get(run.id).children[0].id
    page = stage.history(child)
    assert stage.wait(run.id).status == stage.get(child).status == "completed"
    assert (page.ended, stage.history(child).ended) == (False, True)


def test_a_cursor_of_the_feed_is_refused_by_a_history(lone_engine):
    runs = [lone_engine.run(line()) for _ in range(3)]
    first = next(each for each in lone_engine.feed().events if each.run == runs[-1].id)
    with pytest.raises(InvalidInput, match="cursor"):
        lone_engine.history(runs[-1].id, after=first.cursor)


def test_a_cursor_past_the_end_of_the_feed_is_refused(engine):
    engine.run(line())
    with pytest.raises(InvalidInput, match="past the end"):
        engine.acting_as(tenant="other").feed(after=engine.feed().cursor)
