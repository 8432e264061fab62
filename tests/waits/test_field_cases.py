"""Faults with waits, loops and children that users of other engines have met."""

import threading
from datetime import timedelta

import pytest

from enactor import Conflict, action
from enactor.testing import Rehearsal
from support.graphs import body, call, for_each, line, node, set_, signal, statuses, ways_out


def test_a_delay_resumes_once_after_all_workers_were_down(db_url):
    graph = line(before="step", pause=node("wait.delay", {"for": "10m"}), after="step")
    with Rehearsal(db_url) as old:
        before = old.stub("step")
        started = old.start(graph)
        old.settle()
    with Rehearsal(db_url, now=old.now + timedelta(hours=1)) as new:
        after = new.stub("step")
        assert new.wait(started.id).status == "completed"
    assert [[each.node for each in stub.calls] for stub in (before, after)] == [
        ["before"],
        ["after"],
    ]


@pytest.mark.parametrize("kind", ["signal", "event"])
def test_what_is_sent_before_the_run_reaches_its_wait_is_not_lost(open_engine, kind):
    params = {"name": "paid"} if kind == "signal" else {"event": "paid", "match": {"id": 7}}
    desk = open_engine(worker=False)
    started = desk.start(ways_out(node(f"wait.{kind}", params | {"timeout": 0}), "main", "timeout"))
    desk.signal(started.id, "paid", {"id": 7}) if kind == "signal" else desk.emit("paid", {"id": 7})
    assert open_engine().wait(started.id, timeout=20).output == [{"id": 7, "way": "main"}]


def test_a_signal_that_races_its_timeout_takes_one_branch_and_a_replay_agrees(open_engine):
    worker, desk = open_engine(), open_engine(worker=False)
    worker.publish(ways_out(signal(timeout=0.03), "main", "timeout"))
    for step in range(15):
        started = worker.start("test")
        threading.Event().wait(0.022 + step * 0.001)
        try:
            desk.signal(started.id, "go")
        except Conflict:
            acknowledged = False
        else:
            acknowledged = True
        live = worker.wait(started.id, timeout=20)
        assert live.output in ([{"way": "timeout"}], [{"way": "main"}] if acknowledged else None)
        assert open_engine(worker=False).get(started.id).to_dict() == live.to_dict()


def test_each_order_completes_with_only_its_own_lines(stage):
    price = stage.stub("price")
    lines = for_each(body(price=node("price", {"sku": "{{ item.sku }}"})))
    done = node("set", {"fields": {"order": "{{ trigger.id }}"}})
    per_order = body(
        split=node("split", {"field": "lines"}), lines=lines, all="aggregate", done=done
    )
    orders = [
        {"id": n, "lines": [{"sku": sku} for sku in skus]}
        for n, skus in enumerate(["ab", "c", "def"])
    ]
    run = stage.run(line(orders=for_each(per_order)), orders)
    assert len(price.calls) == 6
    assert run.output == [{"items": each["lines"], "order": each["id"]} for each in orders]


def test_five_items_in_batches_of_two_make_three_batches_and_one_notification(stage):
    send, notify = stage.stub("send", batch=True), stage.stub("notify")
    graph = line(
        each=for_each(body(send="send"), {"batch_size": 2}), all="aggregate", notify="notify"
    )
    items = [{"n": n} for n in range(5)]
    stage.run(graph, items)
    assert [each.items for each in send.calls] == [items[:2], items[2:4], items[4:]]
    assert [each.items for each in notify.calls] == [[{"items": items}]]


def test_a_parent_resumes_once_with_what_its_child_set_after_a_wait(stage):
    after = stage.stub("after")
    stage.publish(line("child", one=set_(stage=1), go=signal(), two=set_(stage=2)))
    run = stage.run(line(child=call("child"), after="after"))
    assert (run.status, after.calls) == ("waiting", [])
    stage.signal(run.children[0].id, "go")
    assert (stage.wait(run.id).output, len(after.calls)) == ([{"stage": 2}], 1)


def test_a_run_that_has_sent_a_link_parks_until_someone_decides(stage):
    send = stage.stub("send")
    graph = line(
        link="callback.create",
        send=node("send", {"text": "https://shop.test/decide/{{ item.token }}"}),
        decision=node("wait.callback", {"token": "{{ item.token }}"}),
    )
    run = stage.run(graph)
    stage.advance("365d")
    assert stage.get(run.id).status == "waiting"
    stage.waits.answer(send.params[0]["text"].rpartition("/")[2], {"accepted": True})
    assert stage.wait(run.id).output == [{"accepted": True}]


@pytest.mark.parametrize("first", ["cancel", "completion"])
def test_cancel_and_completion_leave_one_final_state_in_either_order(open_engine, first):
    began, may_end, ended = threading.Event(), threading.Event(), threading.Event()

    @action("last")
    def last():
        began.set()
        may_end.wait(20)
        ended.set()

    worker, desk = open_engine(last), open_engine(worker=False)
    started = worker.start(line(last="last"))
    assert began.wait(20)
    if first == "completion":
        may_end.set()
        worker.wait(started.id)
    answer = desk.cancel(started.id)
    may_end.set()
    assert ended.wait(20)
    worker.close()
    final = "cancelled" if first == "cancel" else "completed"
    assert (answer.won, answer.status) == (first == "cancel", final)
    run = desk.get(started.id)
    assert (run.status, statuses(run)["start"]) == (final, "completed")
