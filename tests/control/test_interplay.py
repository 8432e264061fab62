"""Where loops, calls, retries, pauses and unknown outcomes meet."""

from contextlib import suppress

import pytest
from pydantic import BaseModel

from enactor import ActionFailed, InvalidDefinition, InvalidInput, ResultUnusable
from enactor.testing import lost_reply
from support.graphs import body, call, for_each, line, node, set_, signal, ways_out

ONE_TRY = {"attempts": 1}
BUSY = ActionFailed("busy", retryable=True)


class Receipt(BaseModel):
    receipt: str


def beside_a_failure(**nodes):
    """A body in which `nodes` follow one another, while the action `other` runs beside them."""
    edges = " -> ".join(["fork", *nodes]), "fork -> other"
    return body(*edges, fork=set_(), **nodes, other="other")


def token_of(engine, run):
    return engine.tokens(run.id)[0]


def callback(**params):
    return node("wait.callback", {"token": "{{ item.token }}", **params})


def test_an_asserted_result_is_checked_if_a_retry_may_go_on_with_it(stage):
    stage.stub("charge", lost_reply(), result=Receipt)
    stage.stub("other", BUSY, None, retry=ONE_TRY)
    run = stage.run(line(each=for_each(beside_a_failure(charge="charge"), retry={"attempts": 2})))
    with pytest.raises(InvalidInput, match="receipt"):
        stage.reconcile(run.id, happened=True, reason="on the statement")


def test_an_asserted_result_names_its_output_if_a_retry_may_go_on_with_it(stage):
    stage.stub("charge", lost_reply(), outputs=["paid", "declined"])
    stage.stub("other", BUSY, None, retry=ONE_TRY)
    edges = "fork -> charge.paid -> ship", "fork -> other"
    inner = body(*edges, fork=set_(), charge="charge", ship=set_(), other="other")
    run = stage.run(line(each=for_each(inner, retry={"attempts": 2})))
    with pytest.raises(InvalidInput):
        stage.reconcile(run.id, happened=True, reason="on the statement")


@pytest.mark.parametrize(
    "around", [for_each(body(charge="charge")), call("child")], ids=["loop", "call"]
)
def test_a_write_with_an_unusable_result_takes_no_error_output_further_out(stage, around):
    stage.stub("charge", ResultUnusable("the receipt was garbled"))
    stage.publish(line("child", charge="charge"))
    assert stage.run(ways_out(around, "main", "error")).status == "failed"


def test_a_child_that_a_person_paused_stays_paused_through_its_parents_retry(stage):
    send = stage.stub("send")
    stage.stub("other", BUSY, None, retry=ONE_TRY)
    stage.publish(line("child", wait=signal(), send="send"))
    inner = body("wait -> other", it=call("child"), wait=signal(), other="other")
    run = stage.run(line(each=for_each(inner, retry={"attempts": 2})))
    child = run.children[0].id
    stage.pause(child)
    stage.signal(child, "go")
    stage.signal(run.id, "go")
    stage.advance("1m")
    assert send.calls == []


def test_a_child_that_is_cancelled_between_tries_does_nothing_more(stage):
    charge = stage.stub("charge", BUSY, None, retry=ONE_TRY)
    stage.publish(line("child", charge="charge"))
    run = stage.start(line(it=call("child", retry={"attempts": 2, "backoff": "1m"})))
    stage.settle()
    stage.cancel(stage.get(run.id).children[0].id)
    stage.advance("1h")
    assert len(charge.calls) == 1


def test_a_callback_that_is_answered_between_a_loops_tries_is_kept(stage):
    stage.stub("other", BUSY, None, retry=ONE_TRY)
    inner = beside_a_failure(link="callback.create", wait=callback())
    run = stage.start(line(each=for_each(inner, retry={"attempts": 2, "backoff": "1m"})))
    stage.settle()
    stage.waits.answer(token_of(stage, run), {"n": 1})
    assert stage.wait(run.id).status == "completed"


def test_closing_the_books_does_not_hide_items_that_a_retry_adds(stage):
    stage.stub("act", {"n": 1}, {"n": 2}, ActionFailed("no"), {"n": 3})
    stage.stub("log")
    inner = body(
        act="act",
        use=set_(m="{{ steps.act.output.n }}"),
        log=node("log", {"n": "{{ steps.act.output.n }}"}, run_on_failure=True),
    )
    run = stage.run(line(each=for_each(inner, {"batch_size": 3}, on_error="pause")), [{}] * 3)
    stage.resume(run.id)
    run = stage.wait(run.id)
    assert (run.error, run.output) == (None, [{"n": n, "m": n} for n in (1, 2, 3)])


def test_a_loops_retry_does_not_redo_what_a_person_said_to_fail(stage):
    charge = stage.stub("charge", lost_reply(), None)
    stage.stub("other", BUSY, None, retry=ONE_TRY)
    run = stage.run(line(each=for_each(beside_a_failure(charge="charge"), retry={"attempts": 2})))
    stage.reconcile(run.id, happened=False, then="fail", reason="do not charge them")
    stage.wait(run.id)
    assert len(charge.calls) == 1


def test_an_early_answer_that_does_not_fit_its_own_wait_leaves_it_open(stage):
    graph = line(
        link="callback.create",
        send=node("wait.delay", {"for": "1m"}),
        address=callback(schema={"required": ["street"]}),
        second_link="callback.create",
        rating=callback(schema={"required": ["stars"]}),
    )
    run = stage.start(graph)
    stage.settle()
    with suppress(InvalidInput):
        stage.waits.answer(token_of(stage, run), {"stars": 5})
    assert stage.wait(run.id).status == "waiting"


def test_a_schema_that_no_payload_could_fit_is_refused_at_publishing(rehearsal):
    with pytest.raises(InvalidDefinition):
        rehearsal.publish(line(it=signal(schema={"$ref": "#/$defs/misspelt"})))
