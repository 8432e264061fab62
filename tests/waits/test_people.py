import pytest

from enactor import Conflict, Denied, InvalidInput, NotFound
from support.graphs import line, node, ways_out

FORM = {"type": "object", "required": ["code"], "properties": {"code": {"type": "string"}}}


def approval(**params):
    written = node("approval", {"title": "Order {{ item.id }}", **params})
    return ways_out(written, "approved", "rejected", "timeout")


def decide(engine, address, actor, approve=True, roles=(), **rest):
    engine.acting_as(actor=actor, roles=roles).approvals.decide(address, approve=approve, **rest)


def test_the_item_goes_on_with_who_decided_why_and_the_forms_values(stage):
    run = stage.run(approval(form=FORM), {"id": 7})
    (asked,) = stage.approvals.list()
    assert (asked.title, asked.schema, asked.run) == ("Order 7", FORM, run.id)
    with pytest.raises(InvalidInput, match="'code' is a required property"):
        decide(stage, asked.id, "clerk")
    decide(stage, asked.id, "clerk", reason="known customer", values={"code": "A"})
    (item,) = stage.wait(run.id).output
    decision = {
        "by": "clerk",
        "approved": True,
        "reason": "known customer",
        "values": {"code": "A"},
    }
    decision["at"] = stage.now.isoformat()
    assert item == {"id": 7, "approval": decision | {"decisions": [decision]}, "way": "approved"}
    with pytest.raises(Conflict, match="is over: approved"):
        decide(stage, asked.id, "other", approve=False)


@pytest.mark.parametrize(
    ("params", "votes", "way"),
    [
        ({"quorum": 2}, [True, True], "approved"),
        ({"quorum": 2}, [True, False], "rejected"),
        ({"quorum": 2, "veto": False}, [False, True, True], "approved"),
        ({"quorum": 2, "veto": False}, [False, True, False], "rejected"),
        ({"actors": ["p0", "p1", "p2"], "veto": False}, [False, False, True], "approved"),
        ({"actors": ["p0", "p1"], "veto": False}, [False, False], "rejected"),
    ],
)
def test_quorum_and_veto(stage, params, votes, way):
    run = stage.run(approval(**params), {"id": 7})
    for index, vote in enumerate(votes):
        assert len(stage.approvals.list()[0].decisions) == index
        decide(stage, run.id, f"p{index}", vote)
    assert stage.wait(run.id).output[0]["way"] == way


def test_only_the_eligible_decide_and_each_only_once(stage):
    run = stage.run(approval(actors="boss", roles=["finance"], quorum=2), {"id": 7})
    with pytest.raises(Denied, match="it is for boss, the role finance"):
        decide(stage, run.id, "clerk", roles=["sales"])
    with pytest.raises(NotFound):
        decide(stage.acting_as(tenant="other"), run.id, "boss")
    with pytest.raises(InvalidInput, match="of the kind approval"):
        stage.waits.resolve(run.waits[0].id)
    decide(stage, run.id, "boss")
    with pytest.raises(Conflict, match="answered this already"):
        decide(stage, run.id, "boss")
    people = [("boss", []), ("clerk", []), ("clerk", ["finance"])]
    inboxes = [stage.acting_as(actor=a, roles=r).approvals.list(mine=True) for a, r in people]
    assert list(map(len, inboxes)) == [0, 0, 1]


def test_the_named_person_who_started_a_run_may_not_approve_it_by_default(stage):
    clerk = stage.acting_as(actor="clerk")
    with pytest.raises(Denied, match="clerk started this run"):
        decide(stage, clerk.run(approval(), {"id": 1}).id, "clerk")
    allowed, nameless = (
        clerk.run(approval(self_approval=True), {"id": 2}),
        stage.run(approval(), {"id": 3}),
    )
    decide(stage, allowed.id, "clerk")
    decide(stage, nameless.id, "default")
    assert [stage.wait(run.id).status for run in (allowed, nameless)] == ["completed"] * 2


def test_an_approval_that_nobody_could_give_fails_instead_of_opening_up(rehearsal):
    alone = rehearsal.acting_as(actor="clerk").run(approval(actors=["clerk"]), {"id": 1})
    assert "only 0 may answer (clerk started the run)" in alone.error.message
    empty = rehearsal.run(approval(actors="{{ item.owners }}"), {"id": 1, "owners": []})
    assert "nobody is named" in empty.error.message


def test_an_approval_expires(stage):
    run = stage.run(approval(timeout="2d"), {"id": 7})
    stage.advance("2d")
    assert stage.get(run.id).output == [{"id": 7, "way": "timeout"}]
    with pytest.raises(Conflict, match="timed out"):
        decide(stage, run.waits[0].id, "clerk")


def test_a_handoff_stays_marked_as_asserted(stage, open_engine):
    stage.stub("confirmed")
    run = stage.run(line(it=node("handoff", {"title": "Wire it", "form": FORM}), after="confirmed"))
    (task,) = stage.handoffs.list()
    stage.acting_as(actor="clerk").handoffs.complete(
        task.id, note="by phone", values={"code": "W1"}
    )
    stage.settle()
    run = open_engine(worker=False).get(run.id)
    word = {"asserted": True, "by": "clerk", "note": "by phone", "values": {"code": "W1"}}
    assert run.output == [{"handoff": word | {"at": stage.now.isoformat()}}]
    assert (run.visit("it").asserted, run.visit("after").asserted) == (True, False)


def test_a_declined_handoff_fails_its_item(stage):
    run = stage.run(line(it=node("handoff", {"title": "Wire it"})))
    stage.acting_as(actor="clerk").handoffs.decline(run.id, reason="no account")
    run = stage.wait(run.id)
    assert (run.error.message, run.visit("it").asserted) == (
        "clerk did not do it: no account",
        False,
    )
