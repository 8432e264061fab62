"""Listing doubts, and telling the host of them."""

import threading

from enactor import CannotTell, Happened, action
from enactor.testing import lost_reply
from support.graphs import call, line, node
from support.waiting import until

CHARGE = node("charge", {"order": "#{{ item.id }}"})


def test_all_unknown_outcomes_are_listed_with_their_params_and_keys(stage):
    charge = stage.stub("charge", lost_reply())
    stage.publish(line("child", charge=CHARGE))
    first = stage.run("child", [{"id": 1}, {"id": 2}])
    stage.run(line(it=call("child")), {"id": 3})
    found = stage.outcomes.list()
    assert [each.params["order"] for each in found] == ["#3", "#1", "#2"]
    assert {each.idempotency_key for each in found} == {c.idempotency_key for c in charge.calls}
    assert stage.outcomes.list(limit=1) == found[:1]
    assert stage.outcomes.list(before=found[0].run, limit=1) == first.unknown
    assert stage.acting_as(tenant="other").outcomes.list() == []


def test_the_host_hears_of_each_outcome_that_no_probe_has_settled(stage):
    told = []
    stage.on_unknown(lambda outcome: told.append(outcome.params["order"]))

    def probe(params):
        return Happened() if params["order"] == "#2" else CannotTell()

    stage.stub("charge", lost_reply(), probe=probe)
    stage.run(line(charge=CHARGE), [{"id": n} for n in (1, 2, 3)])
    stage.advance("1h")
    assert sorted(told) == ["#1", "#3"]


def test_a_hook_may_settle_the_outcome_and_is_tried_again_if_it_fails(engine):
    tries = []

    @engine.on_unknown
    def settle(outcome):
        tries.append(outcome.action)
        if len(tries) == 1:
            raise OSError("the pager is down")
        engine.reconcile(outcome.run, attempt=outcome.attempt, happened=True, reason="checked")

    engine.action("charge")(lambda: 1 / 0)
    assert (engine.run(line(charge="charge")).status, tries) == ("completed", ["charge"] * 2)


def test_the_next_worker_tells_what_the_last_one_had_not(open_engine):
    charge, began, told = action("charge")(lambda: 1 / 0), threading.Event(), []
    old = open_engine(charge)
    old.on_unknown(lambda: began.set() or until(lambda: told))
    started = old.start(line(charge="charge"))
    assert began.wait(20)
    old.close()
    new = open_engine(charge, worker=False)
    new.on_unknown(told.append)
    working = type(new)(new.settings.db)
    working.take_after(new)
    with working:
        until(lambda: told)
    assert told[0].run == started.id


def test_evidence_against_a_determination_is_raised(engine):
    may_answer, told, calls = threading.Event(), [], []
    engine.on_contradiction(told.append)

    @engine.action("charge", timeout=0.05)
    def charge():
        calls.append(1)
        may_answer.wait(20)

    run = engine.run(line(charge=CHARGE), {"id": 7})
    engine.reconcile(run.id, happened=False, reason="not on the statement")
    assert engine.wait(run.id).status == "failed"
    may_answer.set()
    until(lambda: told)
    assert [(each.source, each.happened) for each in told[0].evidence] == [
        ("person", False),
        ("late_result", True),
    ]
    assert engine.outcomes.list(contradicted=True) == engine.get(run.id).contradictions == told
    assert (told[0].params, calls, engine.outcomes.list()) == ({"order": "#7"}, [1], [])
