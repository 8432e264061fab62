import pytest

from enactor import Engine, InvalidDefinition, InvalidInput, StorageUnavailable
from enactor.application.runner.couriers import Couriers
from support.graphs import line, node, signal, statuses, ways_out
from support.sql import transaction
from support.waiting import until

THIS_ORDER = {"order.id": "{{ item.id }}"}
PAID = node("wait.event", {"event": "paid", "match": THIS_ORDER}, into="payment")
REPLIED = {"event": "replied", "match": {"customer": "{{ item.customer }}"}}


def test_an_event_reaches_every_run_that_it_matches_and_no_other(stage):
    stage.publish(line(it=PAID))
    a, b, other = (stage.run("test", {"id": n}) for n in (7, "7", 8))
    stage.acting_as(tenant="elsewhere").emit("paid", {"order": {"id": 8}})
    stage.emit("shipped", {"order": {"id": 8}})
    stage.emit("paid", {"id": 8})
    assert sorted(stage.emit("paid", {"order": {"id": 7}, "sum": 5}).runs) == [a.id, b.id]
    assert stage.wait(a.id).output == [{"id": 7, "payment": {"order": {"id": 7}, "sum": 5}}]
    assert [stage.wait(run.id).status for run in (b, other)] == ["completed", "waiting"]


def test_events_count_from_the_start_of_the_run_and_each_is_consumed_once(stage):
    stage.publish(line(gate=signal(), a=PAID | {"into": "a"}, between=signal(), b=PAID, c=PAID))

    def pay(n):
        stage.emit("paid", {"order": {"id": 7}, "n": n})

    pay("before the start")
    run = stage.run("test", {"id": 7})
    pay(1)
    stage.signal(run.id, "go")
    stage.wait(run.id)
    pay(2)
    stage.signal(run.id, "go")
    run = stage.wait(run.id)
    assert [each.node for each in run.waits] == ["c"]
    (item,) = run.visit("b").sample
    assert (item["a"]["n"], item["payment"]["n"]) == (1, 2)


def test_a_repeated_event_counts_once_under_its_command_id(stage):
    run = stage.run(line(a=PAID, b=PAID), {"id": 7})
    assert len({stage.emit("paid", {"order": {"id": 7}}, command_id="e").id for _ in "ab"}) == 1
    assert [each.node for each in stage.wait(run.id).waits] == ["b"]


def test_a_null_can_match_nothing_so_it_fails_the_item(rehearsal):
    assert "'order.id' is null" in rehearsal.run(line(it=PAID), {"id": None}).error.message


@pytest.mark.parametrize("early", [False, True])
def test_an_event_sends_a_wait_out_on_cancelled(stage, early):
    delay = node("wait.delay", {"for": "3d", "cancel_on": REPLIED})
    graph = ways_out(delay, "main", "cancelled")
    graph["nodes"]["gate"], graph["edges"][0] = signal(), "start -> gate -> it"
    run = stage.run(graph, [{"customer": "north"}, {"customer": "south"}])
    steps = [
        lambda: [stage.signal(run.id, "go") for _ in "ab"],
        lambda: stage.emit("replied", {"customer": "south"}),
    ]
    for step in steps[::-1] if early else steps:
        step()
        stage.settle()
    assert [tuple(item.values()) for item in stage.wait(run.id).output] == [
        ("north", "main"),
        ("south", "cancelled"),
    ]


def cancellable(**nodes):
    return line(**nodes) | {"cancel_on": [{"event": "void", "match": {"id": "{{ trigger.id }}"}}]}


def test_a_workflows_cancel_on_ends_the_whole_run(stage):
    stage.publish(cancellable(it=signal(), after="output"))
    doomed, spared = stage.run("test", {"id": 1}), stage.run("test", {"id": 2})
    stage.acting_as(actor="clerk").emit("void", {"id": 1})
    run = stage.get(doomed.id)
    assert (run.status, run.halt.by, statuses(run)["after"]) == ("cancelled", "clerk", "cancelled")
    assert [each.run for each in stage.waits.list()] == [spared.id]
    assert stage.emit("void", {"id": 1}).runs == []


def test_cancel_on_that_cannot_be_read_is_refused(rehearsal):
    with pytest.raises(InvalidInput, match="has no field 'id'"):
        rehearsal.start(cancellable(a="output"), {"number": 1})
    with pytest.raises(InvalidDefinition, match="is read at the start"):
        rehearsal.validate(line(a="output") | {"cancel_on": REPLIED})


def test_an_event_before_the_hosts_commit_cancels_the_run_before_its_first_effect(postgres_url):
    with Engine(postgres_url) as engine:
        calls = []
        engine.action("step")(lambda: calls.append(1))
        engine.publish(cancellable(step="step"))
        with transaction(postgres_url) as connection:
            started = engine.start("test", {"id": 1}, connection=connection)
            engine.emit("void", {"id": 1})
        assert (engine.wait(started.id).status, calls) == ("cancelled", [])


def test_a_worker_delivers_an_event_whose_sender_died_first(open_engine, monkeypatch):
    async def die(*_):
        monkeypatch.undo()
        raise StorageUnavailable("gone")

    worker = open_engine(lease=0.8)
    run = worker.run(line(it=PAID), {"id": 7})
    monkeypatch.setattr(Couriers, "broadcast", die)
    with pytest.raises(StorageUnavailable):
        open_engine(worker=False).emit("paid", {"order": {"id": 7}})
    until(lambda: worker.get(run.id).status == "completed")


def test_no_event_is_lost_in_the_race_with_its_wait(open_engine):
    worker, desk = open_engine(), open_engine(worker=False)
    desk.publish(line(it=PAID))
    runs = []
    for n in range(40):
        runs.append(desk.start("test", {"id": n}))
        desk.emit("paid", {"order": {"id": n}})
    assert {worker.wait(run.id, timeout=20).status for run in runs} == {"completed"}
