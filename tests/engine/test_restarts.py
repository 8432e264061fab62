"""A process goes away, and another picks up where the history says."""

import asyncio
import signal
import subprocess
import sys
import threading

import pytest

from enactor import action
from support import doomed_worker
from support.graphs import line, node
from support.waiting import until


@pytest.fixture
def after_a_kill(open_engine, db_url, tmp_path):
    def after_a_kill(effect):
        witness = tmp_path / "witness"
        actions = doomed_worker.witnessed_actions(effect, witness)
        second = node("risky", retry={"attempts": 1})
        open_engine(*actions, worker=False).publish(line(first="step", second=second, third="step"))
        doomed = subprocess.run([sys.executable, doomed_worker.__file__, db_url, effect, witness])
        assert doomed.returncode == -signal.SIGKILL
        engine = open_engine(*actions, lease=1)
        run = engine.wait(engine.runs()[0].id, timeout=30)
        return run, [each.split() for each in witness.read_text().splitlines()]

    return after_a_kill


def test_a_kill_leaves_a_once_action_unknown_and_repeats_nothing(after_a_kill):
    run, calls = after_a_kill("once")
    assert (run.status, run.unknown[0].node) == ("reconciliation_required", "second")
    assert [call[0] for call in calls] == ["first", "second"]


def test_a_kill_repeats_an_idempotent_action_under_its_key_and_spends_no_retry(after_a_kill):
    run, calls = after_a_kill("idempotent")
    assert run.status == "completed"
    assert [call[0] for call in calls] == ["first", "second", "second", "third"]
    assert calls[1] == calls[2]


def test_closing_lets_the_attempt_finish_and_hands_the_rest_over(open_engine):
    began, calls = threading.Event(), []

    @action("step")
    async def step(params, ctx):
        began.set()
        await asyncio.sleep(0.1)
        calls.append(ctx.node)

    old = open_engine(step)
    started = old.start(line(a="step", b="step"))
    assert began.wait(10)
    old.close()
    assert calls == ["a"]
    run = open_engine(step).wait(started.id)
    assert (run.status, run.unknown, calls) == ("completed", [], ["a", "b"])


def test_an_attempt_that_outlasts_the_grace_period_is_unknown(open_engine):
    began = threading.Event()

    @action("step")
    async def step():
        began.set()
        await asyncio.Event().wait()

    engine = open_engine(step, grace=0.05)
    started = engine.start(line(a="step"))
    assert began.wait(10)
    engine.close()
    assert engine.get(started.id).status == "reconciliation_required"


def test_a_lease_is_renewed_while_a_handler_runs(open_engine):
    @action("step")
    async def step():
        await asyncio.sleep(2.2)

    engine, _rival = open_engine(step, lease=1), open_engine(step, lease=1)
    run = engine.run(line(a="step"))
    assert (run.status, run.visit("a").attempts[0].evidence) == ("completed", [])


def test_a_stalled_worker_is_fenced_and_its_late_result_settles_the_doubt(open_engine):
    may_wake, calls = threading.Event(), []

    @action("step")
    async def step(params, ctx):
        calls.append(ctx.node)
        if ctx.node == "a":
            may_wake.wait(30)  # blocks the engine's loop, so that its lease lapses

    stalled, desk = open_engine(step, lease=0.5), open_engine(step, worker=False)
    started = desk.start(line(a="step", b="step"))
    until(lambda: calls)
    open_engine(step, lease=1)
    assert desk.wait(started.id, timeout=20).status == "reconciliation_required"
    may_wake.set()
    until(lambda: stalled.get(started.id).status == "completed")
    assert calls == ["a", "b"]
    assert desk.get(started.id).visit("a").attempts[0].evidence[0].source == "late_result"


def test_a_run_says_which_action_is_missing_and_goes_on_when_it_appears(open_engine):
    step = action("step", version=2)(lambda: {"done": True})
    started = open_engine(step, worker=False).start(line(a="step"))
    worker = open_engine()
    run = worker.wait(started.id, timeout=0.2)
    assert (run.status, run.missing_actions) == ("queued", ["step@2"])
    worker.register(step)
    assert worker.wait(started.id, timeout=20).output == [{"done": True}]


def test_workers_share_a_backlog_without_repeating_an_effect(open_engine):
    calls = []
    step = action("step")(lambda params, ctx: calls.append(ctx.idempotency_key))
    desk = open_engine(step, worker=False)
    desk.publish(line(a="step", b="step"))
    started = [desk.start("test") for _ in range(60)]
    for _ in range(3):
        open_engine(step, max_runs=4)
    assert {desk.wait(each.id, timeout=30).status for each in started} == {"completed"}
    assert len(calls) == len(set(calls)) == 120
