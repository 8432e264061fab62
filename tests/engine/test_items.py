"""Actions over many items: order, concurrency, batches, retries, and what a failure does."""

import asyncio
from datetime import timedelta

import pytest
from pydantic import BaseModel

from enactor import ActionFailed, Conflict, action
from support.graphs import AT_ONCE, flow, line, node, statuses
from support.waiting import until

ITEMS = [{"n": n} for n in range(4)]
N = {"n": "{{ item.n }}"}


class Number(BaseModel):
    n: int


@pytest.mark.parametrize("concurrency", [1, 3])
def test_items_run_as_many_at_once_as_the_node_says_and_keep_their_order(engine, concurrency):
    running, peaks = set(), []

    @engine.action("act")
    async def act(params: Number) -> Number:
        running.add(params.n)
        peaks.append(len(running))
        await asyncio.sleep(0.04 - 0.01 * params.n)
        running.remove(params.n)
        return params

    run = engine.run(line(act=node("act", N, concurrency=concurrency)), ITEMS)
    assert (run.output, max(peaks)) == (ITEMS, concurrency)


def test_a_failing_item_is_retried_alone(engine):
    calls = []

    @engine.action("act")
    def act(params: Number, ctx):
        calls.append(params.n)
        if params.n == 1 and ctx.attempt == 1:
            raise ActionFailed("busy", retryable=True)

    run = engine.run(line(act=node("act", N, retry=AT_ONCE)), ITEMS)
    assert (run.output, sorted(calls)) == (ITEMS, [0, 1, 1, 2, 3])


def test_retry_after_is_a_durable_timer_that_holds_back_the_other_items(open_engine):
    calls = []

    @action("act")
    def act(params: Number):
        calls.append(params.n)
        raise ActionFailed("slow down", retry_after="1h")

    engine = open_engine(act)
    started = engine.start(line(act=node("act", N)), ITEMS)
    until(lambda: engine.get(started.id).status == "waiting")
    engine.close()
    visit = open_engine(act).get(started.id).visit("act")
    wait = visit.retry_at - visit.attempts[0].started_at
    assert timedelta(hours=1) <= wait < timedelta(hours=1, minutes=1)
    assert (visit.status, calls) == ("waiting", [0])


def test_a_retry_timer_fires_in_another_engine(open_engine):
    @action("act")
    def act(params, ctx):
        if ctx.attempt == 1:
            raise ActionFailed("busy", retryable=True)

    first = open_engine(act)
    started = first.start(line(act=node("act", retry={"backoff": 0.3})))
    first.close()
    assert open_engine(act).wait(started.id).visit("act").attempt_count == 2


def test_a_batch_is_one_call_and_retries_only_its_failed_items_under_a_new_key(engine):
    calls = []

    @engine.action("act", batch=True)
    def act(params: list[Number], ctx):
        calls.append(([each.n for each in params], ctx.idempotency_key))
        busy = ActionFailed("busy", retryable=True)
        return [busy if each.n == 1 and len(calls) == 1 else {"n": -each.n} for each in params]

    run = engine.run(line(act=node("act", N, retry=AT_ONCE)), ITEMS)
    assert run.output == [{"n": -n} for n in range(4)]
    assert [numbers for numbers, _ in calls] == [[0, 1, 2, 3], [1]]
    assert calls[0][1] != calls[1][1]


@pytest.fixture
def picky(engine):
    """Registers `picky`, which refuses the numbers in the set that is returned."""
    refused = {1, 2}

    @engine.action("picky")
    def picky(params: Number):
        if params.n in refused:
            raise ActionFailed(f"not {params.n}", kind="rejected")

    return refused


def test_a_failed_item_leaves_on_a_wired_error_output_as_itself(engine, picky):
    graph = flow("start -> act", "act.error -> bad", act=node("picky", N), bad="output")
    run = engine.run(graph, ITEMS[:2])
    error = {"kind": "rejected", "node": "act", "message": "not 1", "remedy": None}
    assert (run.output, run.incomplete) == ([{"n": 1, "error": error}], False)
    assert run.visit("act").counts == {"main": 1, "error": 1}


def test_params_that_do_not_fit_fail_the_item_without_a_call(engine, picky):
    run = engine.run(line(act=node("picky", N)), {"n": "one"})
    assert (run.error.kind, run.visit("act").attempt_count) == ("invalid_config", 0)
    assert "param 'n'" in run.error.message


def test_by_default_the_first_failure_ends_the_run(engine, picky):
    run = engine.run(line(act=node("picky", N), after="output"), ITEMS)
    assert (run.status, run.error.message, run.output) == ("failed", "not 1", [])
    assert (run.visit("act").attempt_count, statuses(run)["after"]) == (2, "upstream_failed")


def test_dropping_marks_the_run_incomplete(engine, picky):
    run = engine.run(line(act=node("picky", N, on_error="drop")), ITEMS)
    assert (run.status, run.incomplete, run.output) == ("completed", True, [{"n": 0}, {"n": 3}])
    assert run.visit("act").items_failed == 2


@pytest.mark.parametrize(
    ("ruling", "status", "numbers"),
    [
        ("retry", "completed", [0, 1, 2, 3]),
        ("drop", "completed", [0, 2, 3]),
        ("fail", "failed", []),
    ],
)
def test_a_failure_may_pause_the_run_until_a_person_rules(engine, picky, ruling, status, numbers):
    run = engine.run(line(act=node("picky", N, on_error="pause")), ITEMS)
    assert (run.status, run.error.message, run.visit("act").attempt_count) == ("paused", "not 1", 2)
    picky.clear()
    engine.resume(run.id, failed=ruling)
    run = engine.wait(run.id)
    assert (run.status, [item["n"] for item in run.output]) == (status, numbers)
    with pytest.raises(Conflict, match="not paused"):
        engine.resume(run.id)
