import threading
from decimal import Decimal

import pytest

from enactor import ActionFailed, InvalidInput, action
from support.graphs import AT_ONCE, line, node
from support.sql import execute
from support.waiting import until


def test_usage_counts_once_for_each_attempt_also_when_the_run_fails(open_engine):
    @action("think", effect="read")
    def think(_, ctx):
        ctx.report_usage(tokens=100, usd=0.1)
        ctx.report_usage(tokens=1, usd=Decimal("0.000000001"))
        raise ActionFailed("no", retryable=True)

    engine = open_engine(think)
    run = engine.run(line(think=node("think", retry={"attempts": 3, **AT_ONCE})))
    assert (run.status, run.usage) == ("failed", {"tokens": 303, "usd": 0.300000003})
    assert [each.usage["tokens"] for each in engine.attempts(run.id)] == [101] * 3
    assert engine.usage().usage == run.usage
    assert engine.acting_as(tenant="other").usage().usage == {}


def test_concurrent_runs_add_up_exactly(open_engine):
    async def spend(_, ctx):
        ctx.report_usage(usd=0.1)

    engines = [open_engine(action("spend")(spend)) for _ in range(2)]
    graph = line(spend=node("spend", concurrency=5))
    runs = [(each, each.start(graph, [{}] * 5).id) for _ in range(20) for each in engines]
    assert {engine.wait(run).usage["usd"] for engine, run in runs} == {0.5}
    assert engines[0].usage().usage == {"usd": 20}
    assert engines[0].stats().finished == {"completed": 40, "failed": 0, "cancelled": 0}


def test_zero_usage_writes_nothing(open_engine, db_url):
    engine = open_engine(action("free")(lambda _, ctx: ctx.report_usage(tokens=0)))
    run = engine.run(line(free="free"))
    assert [e for e in engine.history(run.id).events if "usage" in e.type] == []
    assert execute(db_url, "SELECT unit FROM {enactor}_usage") == []


def test_what_a_handler_uses_after_it_was_given_up_on_still_counts(open_engine):
    began, go_on = threading.Event(), threading.Event()

    @action("slow", effect="read")
    def slow(_, ctx):
        ctx.report_usage(tokens=1)
        began.set()
        go_on.wait(20)
        ctx.report_usage(tokens=2)

    engine = open_engine(slow)
    run = engine.start(line(slow="slow"))
    assert began.wait(20)
    engine.cancel(run.id)
    go_on.set()
    assert until(lambda: engine.usage().usage == {"tokens": 3})
    assert engine.get(run.id).usage == {"tokens": 3}


def test_usage_is_summed_by_workflow_and_day(stage):
    stage.register(action("spend")(lambda _, ctx: ctx.report_usage(pages=10**12)))
    for name in ("a", "b", "a"):
        stage.run(line(name, spend="spend"))
        stage.advance("1d")
    assert stage.usage(workflow="a").usage == {"pages": 2 * 10**12}
    assert stage.usage(since="2030-01-08", until="2030-01-08").usage == {"pages": 10**12}
    with pytest.raises(InvalidInput, match="by the day"):
        stage.usage(since="yesterday")


@pytest.mark.parametrize("amount", [-1, float("nan"), float("inf"), "3", True, 10**13])
def test_an_amount_that_is_no_amount_is_refused(lone_engine, amount):
    lone_engine.register(action("spend", effect="pure")(lambda _, c: c.report_usage(usd=amount)))
    assert "usd must be a number" in lone_engine.run(line(spend="spend")).error.message
