"""Cancelling and pausing."""

import asyncio
import threading

import pytest

from enactor import Conflict, Engine, NotFound, action
from support.graphs import body, flow, for_each, line, node, signal, statuses
from support.waiting import until


def test_a_queued_run_is_cancelled_before_any_worker_picks_it_up(open_engine):
    calls = []
    step = action("step")(lambda: calls.append(1))
    desk = open_engine(step, worker=False)
    started = desk.start(line(a="step"))
    assert desk.acting_as(actor="clerk").cancel(started.id, reason="a mistake").won
    run = open_engine(step).wait(started.id)
    assert (run.status, statuses(run), calls) == (
        "cancelled",
        {"start": "cancelled", "a": "cancelled"},
        [],
    )
    assert (run.halt.by, run.halt.reason) == ("clerk", "a mistake")


def test_a_cancel_closes_all_waits_skips_what_was_not_reached_and_closes_no_books(stage):
    close = stage.stub("close")
    each = for_each(body(go=signal(), inner="merge"), {"concurrency": 2})
    run = stage.run(line(each=each, close=node("close", run_on_failure=True)), [{}] * 3)
    stage.cancel(run.id)
    run = stage.wait(run.id)
    assert statuses(run) == {"start": "completed"} | dict.fromkeys(
        ["each", "go", "inner", "close"], "cancelled"
    )
    assert (run.waits, stage.waits.list(), close.calls, run.error) == ([], [], [], None)


def test_only_the_first_cancel_wins_but_its_repeat_says_so_again(stage):
    run = stage.run(line(go=signal()))
    answers = [stage.cancel(run.id, command_id=key) for key in ("a", "a", "b", None)]
    assert [(each.won, each.status) for each in answers] == [
        (won, "cancelled") for won in (1, 1, 0, 0)
    ]
    with pytest.raises(NotFound):
        stage.acting_as(tenant="other").cancel(run.id)


@pytest.mark.parametrize("where", ["here", "elsewhere"])
@pytest.mark.parametrize(
    ("effect", "outcome"), [("once", "unknown"), ("idempotent", "unknown"), ("read", "failed")]
)
def test_a_cancel_reaches_an_async_handler(open_engine, where, effect, outcome):
    began, cancelled = threading.Event(), threading.Event()

    @action("slow", effect=effect)
    async def slow():
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    worker = open_engine(slow)
    started = worker.start(line(a="slow"))
    assert began.wait(20)
    (worker if where == "here" else open_engine(worker=False)).cancel(started.id)
    assert cancelled.wait(20)
    run = worker.wait(started.id)
    assert (run.status, run.visit("a").attempts[0].outcome) == ("cancelled", outcome)
    assert len(run.unknown) == (outcome == "unknown")


def test_a_blocking_handler_is_told_and_its_late_result_is_only_recorded(open_engine):
    began, calls = threading.Event(), []

    @action("slow")
    def slow(params, ctx):
        calls.append(ctx.node)
        began.set()
        until(lambda: ctx.cancelled)
        return {"done": True}

    worker, desk = open_engine(slow), open_engine(worker=False)
    started = worker.start(line(a="slow", b="slow"))
    assert began.wait(20)
    desk.cancel(started.id)
    until(lambda: not desk.get(started.id).unknown)
    run = desk.get(started.id)
    assert (run.status, run.output, calls) == ("cancelled", [], ["a"])
    assert run.visit("a").attempts[0].outcome == "succeeded"


@pytest.mark.parametrize("where", ["here", "elsewhere"])
def test_a_cancel_reaches_a_handler_in_a_transaction(postgres_url, where):
    began, cancelled = threading.Event(), threading.Event()
    with Engine(postgres_url, lease="10m") as worker, Engine(postgres_url, worker=False) as desk:

        @worker.action("slow", effect="transactional")
        async def slow():
            began.set()
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

        started = worker.start(line(a="slow"))
        assert began.wait(20)
        assert (worker if where == "here" else desk).cancel(started.id).won
        assert cancelled.wait(20)
        assert worker.wait(started.id).unknown == []


@pytest.mark.parametrize("kind", ["step", "merge"])
def test_a_run_that_never_pauses_for_breath_can_be_cancelled_from_elsewhere(open_engine, kind):
    @action("step")
    async def step():
        return None

    never = {"left": 1, "op": "is", "right": 2}
    endless = node("repeat", {"until": never, "max": 1_000_000}, body=body(a=kind))
    started = open_engine(step, max_steps=10**7).start(line(it=endless))
    assert open_engine(worker=False).cancel(started.id).won


def test_a_pause_lets_the_attempt_finish_and_its_result_does_not_end_the_run(open_engine):
    began, may_end = threading.Event(), threading.Event()

    @action("last")
    def last():
        began.set()
        may_end.wait(20)

    worker, desk = open_engine(last), open_engine(worker=False)
    started = worker.start(line(a="last"))
    assert began.wait(20)
    assert (desk.pause(started.id).won, desk.get(started.id).status) == (True, "paused")
    may_end.set()
    run = desk.wait(started.id, timeout=20)
    assert (run.status, run.visit("a").status, run.unknown) == ("paused", "completed", [])
    desk.resume(run.id)
    assert desk.wait(run.id, timeout=20).status == "completed"
    assert not desk.pause(run.id).won


def test_a_run_that_is_paused_in_the_queue_is_not_picked_up(open_engine):
    desk = open_engine(worker=False)
    started = desk.start(line(a="output"))
    desk.pause(started.id)
    worker = open_engine()
    run = worker.wait(started.id)
    assert (run.status, run.visits) == ("paused", [])
    worker.resume(started.id)
    assert worker.wait(started.id).status == "completed"


def test_a_paused_run_keeps_its_signals_and_starts_nothing(stage):
    after = stage.stub("after")
    run = stage.run(flow("start -> go -> after", go=signal(), after="after"))
    stage.pause(run.id)
    stage.signal(run.id, "go", {"n": 1})
    assert (stage.wait(run.id).status, after.calls) == ("paused", [])
    stage.resume(run.id)
    assert stage.wait(run.id).output == [{"n": 1}]
    with pytest.raises(Conflict, match="not paused"):
        stage.resume(run.id)
