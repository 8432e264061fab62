import pytest

from enactor import Conflict, Denied, InvalidInput, NotFound
from support.graphs import line, node, signal

TOKEN = "{{ item.token }}"


def asking(**params):
    return node("approval", {"title": "Refund {{ item.id }}?", "link": TOKEN, **params})


def test_reading_a_link_changes_nothing_and_it_decides_once(stage):
    acme = stage.acting_as(tenant="acme")
    run = acme.run(line(link="callback.create", ask=asking(actors=["ann"])), {"id": 7})
    (token,) = acme.tokens(run.id)
    assert (stage.links.get(token).title, stage.links.get(token).actor) == ("Refund 7?", "ann")
    with pytest.raises(NotFound):
        stage.links.answer(token)
    assert acme.get(run.id).waits[0].decisions == []
    stage.links.decide(token, approve=False, reason="no")
    for again in (stage.links.get, lambda token: stage.links.decide(token, approve=True)):
        with pytest.raises(Conflict, match="rejected"):
            again(token)
    (item,) = acme.wait(run.id).visit("ask").sample
    assert [(each["by"], each["approved"]) for each in item["approval"]["decisions"]] == [
        ("ann", False)
    ]


def test_each_link_is_one_voice_towards_the_quorum(stage):
    links = [
        {"token": "{{ item.token }}", "actor": "ann"},
        {"token": "{{ item.b }}", "actor": "bo"},
    ]
    ask = asking(link=links, quorum=2, roles=["finance"], form={"required": ["why"]})
    graph = line(a="callback.create", b=node("callback.create", {"field": "b"}), ask=ask)
    run = stage.run(graph, {"id": 7})
    first, second = stage.tokens(run.id)
    with pytest.raises(InvalidInput, match="why"):
        stage.links.decide(first, approve=True)
    stage.links.decide(first, approve=True, values={"why": 1})
    with pytest.raises(Conflict, match="ann has answered"):
        stage.links.decide(first, approve=True, values={"why": 1})
    stage.links.decide(second, approve=True, values={"why": 2})
    assert stage.wait(run.id).visit("ask").counts == {"approved": 1}


def test_a_link_does_not_let_the_starter_approve_their_own_run(stage):
    ask = asking(link={"token": TOKEN, "actor": "ann"})
    run = stage.acting_as(actor="ann").run(line(link="callback.create", ask=ask), {"id": 7})
    with pytest.raises(Denied, match="started this run"):
        stage.links.decide(stage.tokens(run.id)[0], approve=True)


def test_a_link_that_is_early_or_wrong_is_told_apart_only_by_its_holder(stage):
    run = stage.run(line(link="callback.create", go=signal(), ask=asking()), {"id": 7})
    (token,) = stage.tokens(run.id)
    with pytest.raises(Conflict, match="try again"):
        stage.links.decide(token, approve=True)
    for wrong in (token[:-32] + "0" * 32, "cbt_" + "0" * 64, "nonsense"):
        with pytest.raises(NotFound, match=r"^there is no callback with this token$"):
            stage.links.get(wrong)


def test_a_links_command_id_does_not_take_the_tenants(stage):
    run = stage.run(line(link="callback.create", it=node("wait.callback", {"token": TOKEN})))
    for _ in range(2):
        stage.links.answer(stage.tokens(run.id)[0], {"n": 1}, command_id="order-7")
    assert stage.run(line(), command_id="order-7").status == "completed"
