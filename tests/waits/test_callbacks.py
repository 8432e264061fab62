import pytest

from enactor import Conflict, InvalidInput, NotFound
from support.graphs import line, node, set_, signal

SCHEMA = {"properties": {"code": {"type": "string", "pattern": "^(a+)+$"}}}


def callback(**params):
    return node("wait.callback", {"token": "{{ item.token }}", **params}, into="answer")


def test_each_item_has_its_own_token_which_works_once(stage):
    run = stage.run(line(link="callback.create", it=callback()), [{}, {}])
    first, second = stage.tokens(run.id)
    stage.waits.answer(second, {"n": 2})
    with pytest.raises(Conflict, match="answered already"):
        stage.waits.answer(second, {"n": 3})
    stage.waits.answer(first, {"n": 1})
    assert [item["answer"]["n"] for item in stage.wait(run.id).output] == [1, 2]


def test_an_early_answer_is_checked_and_kept(stage):
    run = stage.run(line(link="callback.create", gate=signal(), it=callback(schema=SCHEMA)))
    with pytest.raises(InvalidInput, match="does not match"):
        stage.waits.answer(stage.tokens(run.id)[0], {"code": "a" * 50 + "!"})
    stage.waits.answer(stage.tokens(run.id)[0], {"code": "aa"})
    stage.signal(run.id, "go")
    assert stage.wait(run.id).output[0]["answer"] == {"code": "aa"}


def test_a_wrong_token_tells_nothing(stage):
    run = stage.run(line(link="callback.create", it=callback()))
    for guess in (run.id + "0" * 32, "0" * 64, run.id, None):
        with pytest.raises(NotFound, match=r"^there is no callback with this token$"):
            stage.waits.answer(guess)
    assert stage.tokens(run.id)[0] not in repr(stage.waits.list())


def test_an_answer_after_the_timeout_is_refused_until_another_wait_takes_the_token_up(stage):
    graph = line(link="callback.create", it=callback(timeout="1d"))
    graph["nodes"] |= {"gate": signal(), "again": callback()}
    graph["edges"].append("it.timeout -> gate -> again")
    run = stage.run(graph)
    stage.advance("1d")
    with pytest.raises(Conflict, match="is over"):
        stage.waits.answer(stage.tokens(run.id)[0])
    stage.signal(run.id, "go")
    stage.waits.answer(stage.tokens(run.id)[0])
    assert stage.wait(run.id).status == "completed"


def test_a_wait_that_nobody_could_answer_fails_instead_of_hanging(rehearsal):
    made_up = rehearsal.run(line(link=set_(token="guessable"), it=callback()))
    assert "not made by this run" in made_up.error.message
    twice = node("split", {"field": "two"})
    two = set_(two=[{"token": "{{ item.token }}"}] * 2)
    shared = rehearsal.run(line(link="callback.create", two=two, twice=twice, it=callback()))
    assert "another wait's" in shared.error.message
