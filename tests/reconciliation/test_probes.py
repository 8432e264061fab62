import threading
from datetime import timedelta

import pytest
from pydantic import BaseModel

from enactor import ActionInDoubt, CannotTell, DidNotHappen, Engine, Happened, action
from support.graphs import line, node
from support.waiting import until


class Receipt(BaseModel):
    number: int


@pytest.fixture
def charging(stage):
    """Registers `charge`, whose first call raises, with a probe that follows a script."""

    def charging(*answers, raises=OSError, **options):
        calls, asked = [], []

        def probe(params, ctx):
            asked.append((stage.now, ctx.attempt_key, params))
            answer = answers[min(len(asked), len(answers)) - 1]
            if isinstance(answer, Exception):
                raise answer
            return answer

        @stage.action("charge", probe=probe, **options)
        def charge(params, ctx) -> Receipt:
            calls.append(ctx.attempt_key)
            if len(calls) == 1:
                raise raises
            return Receipt(number=2)

        return calls, asked

    return charging


CHARGE = line(charge=node("charge", {"order": "{{ item.id }}"}))
UNDER_WAY = ActionInDoubt("the bank is still at it", under_way=True)


def test_a_probe_that_finds_the_effect_gives_its_result(stage, charging):
    calls, asked = charging(Happened({"number": "1"}))
    run = stage.run(CHARGE, {"id": 7})
    assert (run.output, [each[1:] for each in asked]) == (
        [{"number": 1}],
        [(calls[0], {"order": 7})],
    )
    (attempt,) = run.visit("charge").attempts
    assert (attempt.asserted, attempt.evidence[0].source) == (False, "probe")


def test_a_probe_that_cannot_tell_is_asked_again_with_backoff(stage, charging):
    _, asked = charging(CannotTell("down"), KeyError("oops"), "yes", None, Happened({"number": 1}))
    run = stage.run(CHARGE, {"id": 7}, timeout=0)
    assert (run.status, run.unknown[0].evidence[0].note) == ("reconciliation_required", "down")
    stage.advance("1h")
    assert [(at - asked[0][0]).seconds for at, *_ in asked] == [0, 1, 3, 7, 15]
    assert stage.get(run.id).status == "completed"


@pytest.mark.parametrize(
    ("raises", "answer"),
    [(OSError("lost"), DidNotHappen()), (UNDER_WAY, DidNotHappen(closed=True))],
)
def test_it_is_retried_when_the_handler_has_ended_or_the_attempt_is_closed(
    stage, charging, raises, answer
):
    calls, _ = charging(answer, raises=raises)
    assert stage.run(CHARGE, {"id": 7}).output == [{"number": 2}]
    assert len(set(calls)) == 2


def test_otherwise_not_having_happened_yet_proves_nothing_however_long_it_lasts(stage, charging):
    calls, asked = charging(DidNotHappen(), raises=UNDER_WAY)
    started = stage.start(CHARGE, {"id": 7})
    stage.advance("30d")
    (doubt,) = stage.get(started.id).unknown
    assert (len(calls), len(asked), doubt.next_probe_at) == (1, 100, None)
    assert [each.note for each in doubt.evidence] == ["it has not happened, but it still may"]


def test_it_is_retried_once_the_action_says_that_it_has_settled(stage, charging):
    calls, asked = charging(DidNotHappen(), raises=UNDER_WAY, settles_after="10m")
    started = stage.start(CHARGE, {"id": 7})
    stage.advance("9m 59s")
    assert len(calls) == 1
    stage.advance("1m")
    assert asked[-1][0] - started.created_at == timedelta(minutes=10)
    assert stage.get(started.id).status == "completed"


def test_with_no_tries_left_what_did_not_happen_fails(stage, charging):
    charging(DidNotHappen(), retry={"attempts": 1})
    assert stage.run(CHARGE, {"id": 7}).error.message.endswith(
        "its probe found that it did not happen"
    )


def test_an_answer_from_before_the_handler_ended_permits_no_retry(engine):
    may_act, looked, may_answer, effects = (
        threading.Event(),
        threading.Event(),
        threading.Event(),
        [],
    )

    def probe():
        found = Happened() if effects else DidNotHappen()
        looked.set()
        may_answer.wait(20)
        return found

    @engine.action("charge", probe=probe, timeout=0.05, retry={"backoff": 0})
    def charge():
        may_act.wait(20)
        effects.append(1)
        raise OSError("lost")

    started = engine.start(line(charge="charge"))
    assert looked.wait(20)
    may_act.set()
    until(lambda: engine.get(started.id).unknown[0].evidence)
    may_answer.set()
    assert (engine.wait(started.id, timeout=20).status, effects) == ("completed", [1])


def test_the_outcome_of_a_cancelled_run_is_probed_and_only_recorded(open_engine):
    began, calls = threading.Event(), []

    @action("charge", probe=lambda: DidNotHappen(closed=True))
    def charge(params, ctx):
        calls.append(1)
        began.set()
        until(lambda: ctx.cancelled)
        raise OSError("lost")

    worker = open_engine(charge)
    started = worker.start(line(charge="charge"))
    assert began.wait(20)
    open_engine(worker=False).cancel(started.id)
    until(lambda: not worker.get(started.id).unknown)
    assert (worker.get(started.id).status, calls) == ("cancelled", [1])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"settles_after": 5}, "only with a `probe`"),
        ({"probe": print, "effect": "read"}, "never unknown"),
    ],
)
def test_a_probe_that_makes_no_sense_is_refused(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        Engine().action("act", **options)
