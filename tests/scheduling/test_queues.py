import asyncio
import threading

import pytest

from enactor import InvalidDefinition, InvalidInput, action
from support.graphs import call, line
from support.waiting import until


@pytest.fixture
def order():
    return []


@pytest.fixture
def step(order):
    return action("step")(lambda params, ctx: order.append(ctx.item["name"]))


def test_a_worker_takes_only_its_queues(open_engine, step):
    desk = open_engine(step, worker=False)
    desk.publish(line("child", a="step"))
    desk.publish(line(it=call("child")) | {"queue": "bulk"})
    bulk, fast = (desk.start("test", {"name": 1}, queue=queue) for queue in (None, "fast"))
    worker = open_engine(step, queues=["fast", "other"])
    assert worker.wait(fast.id, timeout=20).status == "completed"
    local = worker.start("test", {"name": 1})
    assert [(run.queue, desk.get(run.id).status) for run in (bulk, local)] == [
        ("bulk", "queued")
    ] * 2
    assert open_engine(step).wait(bulk.id, timeout=20).status == "completed"


def test_priority_goes_first_and_a_queued_run_tells_its_position(open_engine, step, order):
    desk = open_engine(step, worker=False)
    desk.publish(line(a="step") | {"priority": -1})
    priorities = {"backlog 1": None, "backlog 2": None, "usual": 0, "click": 10}
    runs = [desk.start("test", {"name": name}, priority=p) for name, p in priorities.items()]
    assert [desk.get(run.id).position for run in runs] == [3, 4, 2, 1]
    open_engine(step, max_runs=1)
    assert [desk.wait(run.id, timeout=20).position for run in runs] == [None] * 4
    assert order == ["click", "usual", "backlog 1", "backlog 2"]


def test_priority_also_goes_first_for_a_thread(open_engine, order):
    may_go_on = threading.Event()
    step = action("step")(
        lambda params, ctx: order.append(ctx.item["name"]) or (may_go_on.wait(20) and None)
    )
    engine = open_engine(step, max_threads=1)
    engine.publish(line(a="step"))
    engine.start("test", [{"name": "long"}] * 5)
    until(lambda: order)
    runs = [
        engine.start("test", {"name": name}, priority=p) for name, p in [("usual", 0), ("click", 1)]
    ]
    may_go_on.set()
    for run in runs:
        engine.wait(run.id)
    assert order[:2] == ["long", "click"]


def test_one_tenants_backlog_does_not_starve_another_whatever_its_priority(
    open_engine, step, order
):
    desk = open_engine(step, worker=False)
    greedy, modest = desk.acting_as(tenant="greedy"), desk.acting_as(tenant="modest")
    for tenant in (greedy, modest):
        tenant.publish(line(a="step"))

    async def flood():
        starts = (greedy._target.start("test", {"name": "greedy"}, priority=9) for _ in range(300))
        await asyncio.gather(*starts)

    desk._thread.call(flood)
    one = modest.start("test", {"name": "modest"})
    open_engine(step, max_runs=4)
    assert modest.wait(one.id, timeout=20).status == "completed"
    assert order.index("modest") < 20


def test_a_bad_queue_or_priority_is_refused(lone_engine):
    with pytest.raises(
        InvalidInput, match="`priority`: must be a whole number from -1,000 to 1,000"
    ):
        lone_engine.start(line(a="output"), priority=1.5)
    with pytest.raises(InvalidDefinition, match="a queue's name"):
        lone_engine.validate(line(a="output") | {"queue": "two words"})
