import asyncio
import signal as signals
import subprocess
import sys
import threading
from collections import Counter

import pytest

from enactor import InvalidDefinition, InvalidInput, StorageUnavailable, action
from enactor.adapters.storage.permits import SqlPermits
from support import holding_worker
from support.graphs import line, node, signal
from support.sql import execute
from support.waiting import until

BY_CUSTOMER = {"concurrency": 1, "key": "{{ item.customer }}"}


class Crowd:
    """Actions that note how many are inside at once, in all and for each customer."""

    def __init__(self):
        self._inside, self.peaks, self._lock = Counter(), Counter(), threading.Lock()

    def action(self, **options):
        @action("step", **options)
        async def step(params, ctx):
            self._count(ctx, 1)
            await asyncio.sleep(0.02)
            self._count(ctx, -1)

        return step

    def _count(self, ctx, change):
        with self._lock:
            for key in ("all", ctx.item.get("customer")):
                self._inside[key] += change
                self.peaks[key] = max(self.peaks[key], self._inside[key])


@pytest.mark.parametrize("where", ["workflow", "node", "action"])
def test_a_concurrency_limit_holds_across_workers(open_engine, where):
    crowd, limits = Crowd(), {"limits": {"concurrency": 2}}
    step = crowd.action(**limits if where == "action" else {})
    engines = [open_engine(step) for _ in range(3)]
    written = node("step", **limits if where == "node" else {})
    engines[0].publish(line(a=written) | (limits if where == "workflow" else {}))
    runs = [engine.start("test", [{}, {}]) for engine in engines * 5]
    assert {engines[0].wait(run.id, timeout=60).status for run in runs} == {"completed"}
    assert crowd.peaks["all"] == 2


def test_a_limit_with_a_key_holds_for_each_value_alone(open_engine):
    crowd = Crowd()
    engines = [open_engine(crowd.action()) for _ in range(2)]
    engines[0].publish(line(a=node("step", limits=BY_CUSTOMER, concurrency=4)))
    items = [{"customer": customer} for customer in ("a", "b", 7, "7")]
    runs = [engine.start("test", items) for engine in engines * 3]
    assert {engines[0].wait(run.id, timeout=60).status for run in runs} == {"completed"}
    assert (crowd.peaks["a"], crowd.peaks["b"], crowd.peaks["all"] > 1) == (1, 1, True)


@pytest.mark.parametrize("where", ["workflow", "node"])
def test_a_rate_limit_holds_in_every_window_and_wastes_none(stage, where):
    began, times, limits = stage.now, [], {"limits": [{"rate": 3, "per": "1m"}]}
    stage.stub("step", lambda params: times.append((stage.now - began).seconds))
    stage.publish(
        line(a="step") | limits if where == "workflow" else line(a=node("step", **limits))
    )
    stage.start("test")
    stage.advance("30s")
    runs = [stage.start("test") for _ in range(7)]
    stage.settle()
    assert [stage.get(run.id).position for run in runs[2:]] == [1, 2, 3, 4, 5]
    stage.advance("1h")
    assert times == [0, 30, 30, 60, 90, 90, 120, 150]


def test_runs_at_a_limit_take_no_room_from_others_and_go_by_priority(open_engine, db_url):
    may_end, order = threading.Event(), []
    step = action("step")(
        lambda params, ctx: order.append(ctx.item["n"]) or (may_end.wait(20) and None)
    )
    engine = open_engine(step, max_runs=2)
    engine.publish(line(a="step") | {"limits": {"concurrency": 1}})
    runs = [engine.start("test", {"n": n}, priority=n // 3) for n in range(4)]
    until(lambda: execute(db_url, "SELECT count(blocked_on) FROM {enactor}_runs") == [3])
    assert engine.run(line("other", a="output"), timeout=20).status == "completed"
    may_end.set()
    assert {engine.wait(run.id, timeout=20).status for run in runs} == {"completed"}
    assert order == [0, 3, 1, 2]


def test_a_parked_run_holds_no_place(stage):
    stage.publish(line(go=signal()) | {"limits": {"concurrency": 1}})
    runs = [stage.start("test") for _ in range(3)]
    assert [stage.wait(run.id).status for run in runs] == ["waiting"] * 3


def test_a_permit_whose_grant_or_return_was_lost_is_not_leaked(open_engine, monkeypatch):
    exchange, faults = SqlPermits.exchange, ["reply", "request"]

    async def unreliable(permits, worker, give_back, request, now):
        if not request and faults == ["request"]:
            raise StorageUnavailable(faults.pop())
        answer = await exchange(permits, worker, give_back, request, now)
        if "reply" in faults:
            raise StorageUnavailable(faults.pop(0))
        return answer

    monkeypatch.setattr(SqlPermits, "exchange", unreliable)
    step = action("step", limits={"concurrency": 1})(lambda: None)
    desk, _ = open_engine(step, worker=False), open_engine(step)
    assert [desk.run(line(a="step"), timeout=20).status for _ in "ab"] == ["completed"] * 2
    assert faults == []


def test_limit_two_five_runs_two_cancels_and_a_kill(open_engine, db_url, tmp_path):
    witness = holding_worker.Witness(tmp_path)
    desk = open_engine(witness.action(), worker=False)
    desk.publish(line(a="hold") | {"limits": {"concurrency": 2}})
    runs = {desk.start("test").id for _ in range(5)}
    with subprocess.Popen([sys.executable, holding_worker.__file__, db_url, tmp_path]) as doomed:
        try:
            until(lambda: len(witness.inside()) == 2)
            active = witness.inside()
            desk.cancel(min(runs - active))
            desk.cancel(min(active))
            until(lambda: len(witness.inside() - active) == 1)
        finally:
            doomed.send_signal(signals.SIGKILL)
    killed = witness.forget_the_dead()
    witness.let_all_go()
    open_engine(witness.action(), lease=1)
    ended = {run: desk.wait(run, timeout=30).status for run in runs}
    assert {ended.pop(run) for run in killed} == {"reconciliation_required"}
    assert (sorted(ended.values()), witness.peak()) == (["cancelled", "cancelled", "completed"], 2)


@pytest.mark.parametrize(
    ("limits", "complaint"),
    [
        ({"rate": 5}, "`rate` and `per`"),
        ({"concurency": 5}, "did you mean 'concurrency'"),
        ({"concurrency": 0}, "from 1 to 10,000"),
        ({"concurrency": 1, "key": "customer"}, "must hold a reference"),
        (BY_CUSTOMER, "is read at the start"),
    ],
)
def test_a_limit_that_makes_no_sense_is_refused(rehearsal, limits, complaint):
    with pytest.raises(InvalidDefinition, match=complaint):
        rehearsal.validate(line(a="output") | {"limits": limits})


def test_a_key_that_cannot_be_resolved_is_never_taken_for_no_limit(rehearsal):
    step = rehearsal.stub("step")
    with pytest.raises(InvalidInput, match="has no field 'id'"):
        rehearsal.start(line(a="step") | {"limits": {"concurrency": 1, "key": "{{ trigger.id }}"}})
    run = rehearsal.run(line(a=node("step", limits=BY_CUSTOMER)))
    assert (run.error.kind, step.calls) == ("missing_input", [])
