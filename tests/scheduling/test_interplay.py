"""Where probes, limits, priorities and the quarantine meet."""

import asyncio
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import timedelta

import pytest

from enactor import DidNotHappen, Engine, Happened, action
from enactor.testing import lost_reply
from support.graphs import AT_ONCE, flow, line, node
from support.sql import execute
from support.waiting import until
from support.web import WebServer, hang_up, reply
from support.web import call as request


@pytest.fixture
def server():
    with WebServer() as server:
        yield server


@pytest.fixture
def web_engine(sqlite_url):
    with Engine(sqlite_url, grace=2, allow_hosts=["127.0.0.1"]) as engine:
        yield engine


def start_all(engine, tenant, priorities):
    async def flood():
        starts = (tenant._target.start("test", {"priority": p}, priority=p) for p in priorities)
        await asyncio.gather(*starts)

    engine._thread.call(flood)


def test_a_handler_that_the_engine_cut_off_may_still_take_effect(engine):
    may_land, sent, landed = threading.Event(), [], []

    def bank():
        may_land.wait(20)
        landed.append(1)

    def probe():
        return Happened() if landed else DidNotHappen()

    @engine.action("charge", probe=probe, settles_after="10m", timeout=0.1, retry=AT_ONCE)
    async def charge():
        sent.append(1)
        await asyncio.to_thread(bank)

    engine.run(line(charge="charge"), timeout=3)
    with suppress(AssertionError):
        until(lambda: len(sent) > 1, seconds=2)
    may_land.set()
    until(lambda: len(landed) == len(sent))
    assert landed == [1]


@pytest.mark.parametrize("answer", [hang_up, reply(503)], ids=["cut off", "proxy's 503"])
def test_a_request_with_no_answer_from_its_server_waits_for_settles_after(
    web_engine, server, answer
):
    server.answers(answer, reply(404), reply(201))
    graph = request(server.url, "POST", lookup_url=f"{server.url}/7", settles_after="10m")
    web_engine.run(graph, timeout=10)
    assert [each.method for each in server.received].count("POST") == 1


def test_a_look_up_that_counts_no_records_is_no_success(web_engine, server):
    server.answers(reply(500), reply(200, {"total": 0, "orders": []}))
    graph = request(server.url, "POST", attempts=1, lookup_url=server.url, lookup_field="total")
    assert web_engine.run(graph, timeout=10).status != "completed"


def test_a_look_up_that_is_sent_to_a_login_page_is_no_success(web_engine, server):
    page = reply(200, b"<h1>Sign in</h1>", content_type="text/html")
    server.answers(reply(500), reply(302, location="/login"), page)
    graph = request(server.url, "POST", lookup_url=f"{server.url}/7")
    assert web_engine.run(graph, timeout=10).status == "reconciliation_required"


@pytest.mark.parametrize("duration", ["10m", timedelta(minutes=10)], ids=["text", "timedelta"])
def test_settles_after_as_a_function_gives_any_duration(rehearsal, duration):
    options = {"probe": lambda: Happened(), "settles_after": lambda params: duration}
    rehearsal.stub("charge", lost_reply(), **options)
    assert rehearsal.run(line(charge="charge")).status == "completed"


def test_a_probe_that_raises_cancelled_error_is_asked_again(lone_engine):
    asked = []

    async def probe():
        asked.append(1)
        if len(asked) == 1:
            raise asyncio.CancelledError  # as from awaiting a task that its client cancelled
        return Happened()

    lone_engine.action("charge", probe=probe)(lambda: 1 / 0)
    assert lone_engine.run(line(charge="charge"), timeout=5).status != "running"
    until(lambda: len(asked) > 1, seconds=5)


@pytest.fixture
def slow_probe(lone_engine):
    """Starts a run whose probe has been asked, and answers when it is let."""
    asked, may_answer, calls = threading.Event(), threading.Event(), []

    def start(answer, **settings):
        def probe():
            asked.set()
            may_answer.wait(20)
            return answer

        @lone_engine.action("charge", probe=probe)
        def charge():
            calls.append(1)
            if len(calls) == 1:
                raise OSError("lost")

        lone_engine.publish(line(charge="charge") | settings)
        started = lone_engine.start("test")
        assert asked.wait(20)
        return started.id, may_answer, calls

    yield start
    may_answer.set()


def test_an_effect_that_a_probe_has_found_is_not_retried(lone_engine, slow_probe):
    run, may_answer, calls = slow_probe(Happened())
    lone_engine.pause(run)
    lone_engine.reconcile(run, happened=False, then="retry", reason="not on the statement")
    may_answer.set()
    until(lambda: lone_engine.get(run).contradictions)
    lone_engine.resume(run)
    lone_engine.wait(run, timeout=10)
    assert calls == [1]


def test_a_probe_that_disproves_a_persons_happened_is_raised(lone_engine, slow_probe):
    run, may_answer, _ = slow_probe(DidNotHappen(closed=True))
    lone_engine.reconcile(run, happened=True, reason="it looked like it")
    may_answer.set()
    until(lambda: lone_engine.get(run).contradictions, seconds=3)


def test_a_run_that_waits_to_be_reconciled_holds_no_place(lone_engine, slow_probe):
    run, _, _ = slow_probe(Happened(), limits={"concurrency": 1})
    assert lone_engine.get(run).status == "reconciliation_required"
    assert lone_engine.run("test", timeout=4).status == "completed"


def test_a_backlog_does_not_starve_another_tenant_of_threads(open_engine):
    order = []
    step = action("step")(lambda params, ctx: order.append(ctx.tenant))
    desk = open_engine(step, worker=False)
    greedy, modest = desk.acting_as(tenant="greedy"), desk.acting_as(tenant="modest")
    for tenant in (greedy, modest):
        tenant.publish(line(a="step"))
    start_all(desk, greedy, [1] * 300)
    one = modest.start("test")
    open_engine(step, max_runs=32, max_threads=4)  # in the proportion of the defaults
    assert modest.wait(one.id, timeout=60).status == "completed"
    assert order.index("modest") < 100


def test_a_tenant_with_many_priorities_hides_no_other(sqlite_url):
    order = []
    step = action("step")(lambda params, ctx: order.append(ctx.tenant))
    with Engine(sqlite_url, worker=False) as desk:
        desk.register(step)
        greedy, modest = desk.acting_as(tenant="greedy"), desk.acting_as(tenant="modest")
        for tenant in (greedy, modest):
            tenant.publish(line(a="step"))
        start_all(desk, greedy, range(-1_000, 50))
        modest.start("test", priority=1_000)
    worker = Engine(sqlite_url, max_runs=1)
    worker.register(step)
    with worker:
        until(lambda: len(order) >= 6)
    assert "modest" in order[:6]


def test_a_run_at_two_limits_writes_little_while_it_waits(stage, db_url):
    stage.stub("step")
    daily = node("step", limits={"rate": 1, "per": "1d"})
    stage.publish(flow("start -> a", "start -> b", a=daily, b=daily))
    stage.run("test")
    stage.start("test")
    stage.advance("2m")
    assert execute(db_url, "SELECT count(*) FROM {enactor}_commits")[0] < 20


def test_a_workflows_limit_holds_for_a_run_with_no_input(rehearsal):
    step = rehearsal.stub("step")
    daily = {"limits": {"rate": 1, "per": "1d"}}
    rehearsal.publish(line(a=node("step", run_on_failure=True)) | daily)
    for _ in range(3):
        rehearsal.start("test", [])
    rehearsal.settle()
    assert len(step.calls) == 1


def test_a_cancelled_run_passes_on_its_turn_at_a_rate(rehearsal):
    rehearsal.stub("step")
    rehearsal.publish(line(a="step") | {"limits": {"rate": 1, "per": "1m"}})
    _, second, third = (rehearsal.start("test") for _ in range(3))
    rehearsal.settle()
    rehearsal.cancel(second.id)
    rehearsal.advance("1h")
    assert rehearsal.get(third.id).status == "completed"


WORKER = """
import asyncio, os, signal, sys, time
from enactor import Engine

engine = Engine(sys.argv[1], lease=1)

@engine.action("risky", effect=sys.argv[2])
async def risky(params, ctx):
    await asyncio.sleep(ctx.item["seconds"])
    if ctx.item["poison"]:
        os.kill(os.getpid(), signal.SIGKILL)

with engine:
    while any(run.status in ("queued", "running") for run in engine.runs()):
        time.sleep(0.05)
"""


def after_the_deaths(url, effect, items):
    with Engine(url, worker=False) as desk:
        desk.action("risky", effect=effect)(lambda: None)
        started = desk.start(line(it=node("risky", concurrency=2, on_error="drop")), items)
        for _ in range(8):
            if not subprocess.run([sys.executable, "-c", WORKER, url, effect]).returncode:
                break
        return desk.get(started.id)


def test_a_slow_step_is_not_blamed_for_deaths_that_it_did_not_have_alone(sqlite_url):
    slow, poison = {"seconds": 3, "poison": False}, {"seconds": 0.05, "poison": True}
    assert after_the_deaths(sqlite_url, "read", [slow, poison]).output == [slow]
