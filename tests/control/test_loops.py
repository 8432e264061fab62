from datetime import timedelta

import pytest

from enactor import ActionFailed, InvalidDefinition
from enactor.testing import Rehearsal, lost_reply
from support.graphs import body, flow, for_each, line, node, set_, signal, statuses, ways_out, when

ITEMS = [{"n": n} for n in range(4)]
N = {"n": "{{ item.n }}"}


def repeat(inner, until, most, **settings):
    return node("repeat", {"until": until, "max": most}, body=inner, **settings)


def numbers(stub):
    return [params["n"] for params in stub.params]


def test_passes_run_as_many_at_once_as_it_says_and_outputs_keep_their_order(stage):
    began = stage.now
    inner = body(
        pause=node("wait.delay", {"for": "{{ item.days }}d"}), at=set_(i="{{ loop.index }}")
    )
    items = [{"days": days} for days in (5, 1, 1, 1)]
    run = stage.run(line(each=for_each(inner, {"concurrency": 2})), items)
    assert [item["i"] for item in run.output] == [0, 1, 2, 3]
    assert stage.now - began == timedelta(days=5)


def test_nested_bodies_see_outer_steps_and_may_reuse_keys(stage):
    fields = {"all": "{{ steps.top.output.t }}{{ steps.it.output.o }}{{ item.i }}"}
    inner = for_each(body(go=signal(), label=node("set", {"fields": fields, "keep": False})))
    outer = body(it=set_(o="{{ item.n }}"), label=node("split", {"field": "inner"}), each=inner)
    graph = line(top=set_(t="T", inner=[{"i": "a"}, {"i": "b"}]), each=for_each(outer))
    started = stage.start(graph, ITEMS[:2])
    paths = []
    while (run := stage.wait(started.id)).status == "waiting":
        paths.append(run.waits[0].path)
        stage.signal(run.id, "go")
    assert [item["all"] for item in run.output] == ["T0a", "T0b", "T1a", "T1b"]
    assert paths == [f"each[{o}]/each[{i}]/" for o in (0, 1) for i in (0, 1)]
    assert run.visit("each[0]/each[1]/label").sample == [{"all": "T0b"}]


@pytest.mark.parametrize(
    ("most", "expected"), [(5, (3, "main")), (3, (3, "main")), (2, (2, "exhausted"))]
)
def test_repeat_feeds_each_pass_the_last_ones_output(stage, most, expected):
    stage.stub("add", lambda params: {"n": params["n"] + 1})
    inner = body(pause=node("wait.delay", {"for": "1h"}), add=node("add", N))
    polling = repeat(inner, when("{{ steps.add.output.n }}", "gte", 3), most)
    (item,) = stage.run(ways_out(polling, "main", "exhausted"), {"n": 0}).output
    assert tuple(item.values()) == expected


def test_a_menu_with_a_way_back(stage):
    menu = repeat(
        body(ask=signal("choice")), {"left": "{{ item.pick }}", "op": "is_not", "right": "back"}, 10
    )
    started = stage.start(line(menu=menu))
    for pick in ("back", "back", "orders"):
        stage.signal(started.id, "choice", {"pick": pick})
    assert stage.wait(started.id).output == [{"pick": "orders"}]


def test_an_until_that_cannot_be_evaluated_fails_the_item(rehearsal):
    run = rehearsal.run(line(it=repeat(body(a="merge"), when("{{ item.x }}", "gt", 1), 3)))
    assert (run.error.node, run.error.kind) == ("it", "missing_input")


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        (node("for_each"), "needs a `body`"),
        (node("merge", body=body(a="merge")), "`body` has no meaning for merge"),
        (node("repeat", {"until": when(1, "is", 1)}, body=body(a="merge")), "'max' is required"),
        (repeat(body(a="merge"), when(1, "equals", 1), 1), r"param 'until.all\[0\].op'"),
        (for_each(body(a="trigger.manual")), "a body has no trigger"),
        (for_each(body(a="sett")), "node 'it/a': unknown type 'sett'"),
        (for_each(body(a=set_(x="{{ steps.later.output.x }}"))), "'later', which is not upstream"),
        (set_(x="{{ loop.index }}"), "only in the body of a loop"),
    ],
)
def test_a_broken_loop_is_refused_at_publishing(rehearsal, written, complaint):
    with pytest.raises(InvalidDefinition, match=complaint):
        rehearsal.validate(line(it=written, later="output"))


def picky(engine, refused, **failure):
    def answer(params):
        return ActionFailed(f"not {params['n']}", **failure) if params["n"] in refused else None

    return engine.stub("picky", answer, retry={"attempts": 1})


def test_a_failure_in_one_pass_stops_the_others_at_once(stage):
    picky(stage, {1})
    after = stage.stub("after")
    pause = node("wait.delay", {"for": "{{ item.n }}"})
    inner = body(pause=pause, act=node("picky", N), go=signal(), after="after")
    run = stage.run(line(each=for_each(inner, {"concurrency": 2}), last="output"), ITEMS)
    assert (run.status, run.error.node, run.waits, after.calls) == ("failed", "act", [], [])
    assert (run.visit("each").items_failed, run.visit("each[0]/go").status) == (1, "cancelled")
    assert {visit.path for visit in run.visits} == {"", "each[0]/", "each[1]/"}


def test_a_failed_pass_leaves_on_the_loops_error_output(stage):
    picky(stage, {1})
    each = for_each(body(tag=set_(tag=1), act=node("picky", N)))
    run = stage.run(ways_out(each, "main", "error"), ITEMS[:3])
    assert [(item["n"], item["way"]) for item in run.output] == [
        (0, "main"),
        (2, "main"),
        (1, "error"),
    ]
    assert (run.output[2]["error"]["node"], "tag" in run.output[2]) == ("act", False)


@pytest.mark.parametrize("how", ["retry", "resume"])
def test_retrying_a_loop_resumes_what_failed_and_redoes_nothing(stage, how):
    refused = {2}
    first, beside, last = stage.stub("first"), stage.stub("beside"), stage.stub("last")
    act = picky(stage, refused, retryable=True)
    inner = for_each(body(first=node("first", N), act=node("picky", N), last=node("last", N)))
    middle = body(
        "split -> inner",
        "go -> beside",
        split=node("split", {"field": "all"}),
        inner=inner,
        go=signal(),
        beside="beside",
    )
    settings = (
        {"retry": {"attempts": 2, "backoff": "1h"}} if how == "retry" else {"on_error": "pause"}
    )
    started = stage.start(line(outer=for_each(middle, **settings)), {"all": ITEMS})
    stage.settle()
    assert stage.waits.list() == []
    refused.clear()
    stage.advance("2h") if how == "retry" else stage.resume(started.id)
    stage.signal(started.id, "go")
    run = stage.wait(started.id)
    assert (run.status, run.output[:4], len(beside.calls)) == ("completed", ITEMS, 1)
    assert (numbers(first), numbers(act), numbers(last)) == (
        [0, 1, 2, 3],
        [0, 1, 2, 2, 3],
        [0, 1, 2, 3],
    )
    assert act.calls[2].idempotency_key == act.calls[3].idempotency_key


def test_a_failed_pass_is_not_handled_while_an_outcome_in_it_is_unknown(stage):
    stage.stub("charge", lost_reply())
    inner = body(
        "charge -> end",
        "pause -> bad",
        charge="charge",
        end="merge",
        pause=node("wait.delay", {"for": 1}),
        bad="fail",
    )
    run = stage.run(ways_out(for_each(inner), "main", "error"))
    assert run.status == "reconciliation_required"
    stage.reconcile(run.id, happened=True, reason="seen")
    assert stage.wait(run.id).output[0]["way"] == "error"


def test_a_body_closes_its_own_books_and_again_after_a_retry(stage):
    act = stage.stub("act", ActionFailed("busy", retryable=True), None, retry={"attempts": 1})
    close = stage.stub("close")
    inner = body(
        act="act", close=node("close", {"why": "{{ error.message }}"}, run_on_failure=True)
    )
    run = stage.run(line(each=for_each(inner, retry={"attempts": 2})))
    assert (run.status, len(act.calls)) == ("completed", 2)
    assert close.params == [{"why": "busy"}, {"why": None}]


def test_a_run_that_takes_too_many_steps_is_paused_and_may_go_as_far_again():
    endless = repeat(body(a=set_(n="{{ loop.index }}")), when(1, "is", 2), 250)
    with Rehearsal(max_steps=100) as engine:
        run = engine.run(line(each=for_each(body(again=endless))))
        assert (run.status, run.error.kind) == ("paused", "limit")
        assert run.error.message == "it has reached the limit of 100 steps, at each[0]/again"
        engine.resume(run.id)
        assert engine.wait(run.id).visit("a").sample[0]["n"] in range(190, 200)


def test_a_long_loop_shows_its_latest_and_troubled_passes_unless_asked_for_all(rehearsal):
    picky(rehearsal, {3})
    graph = line(each=for_each(body(act=node("picky", N)), on_error="drop"))
    run = rehearsal.run(graph, [{"n": n} for n in range(200)])
    assert (run.passes_hidden, run.visit("each[3]/act").status) == (149, "failed")
    assert len(rehearsal.get(run.id, full=True).visits) == 202


def test_a_long_loop_goes_on_from_its_snapshot_in_another_engine(open_engine):
    graph = flow("start -> each", each=for_each(body(it=signal(), label=set_(n="{{ trigger.n }}"))))
    old = open_engine()
    started = old.start(graph, [{"n": n} for n in range(120)])
    for _ in range(100):
        old.signal(started.id, "go")
    old.close()
    new = open_engine()
    for _ in range(20):
        new.signal(started.id, "go")
    run = new.wait(started.id)
    assert (run.output, statuses(run)["each"]) == ([{"n": n} for n in range(120)], "completed")
