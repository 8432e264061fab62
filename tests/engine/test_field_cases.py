"""Faults that users of other engines have met."""

import pytest

from enactor import ActionFailed, Conflict, InvalidInput
from support.graphs import AT_ONCE, flow, line, node, statuses, when


def test_a_merge_after_an_if_runs_its_sink_once(engine):
    batches = []

    @engine.action("sink", batch=True)
    def sink(params, ctx):
        batches.append(ctx.items)

    graph = flow(
        "start -> large",
        "large.true -> both",
        "large.false -> both",
        "both -> sink",
        large=node("if", when("{{ item.n }}", "gt", 0)),
        both="merge",
        sink="sink",
    )
    run = engine.run(graph, [{"n": 1}, {"n": 2}])
    assert run.status == "completed"
    assert batches == [[{"n": 1}, {"n": 2}]]


def test_a_retry_that_succeeds_leaves_nothing_on_the_error_output(engine):
    calls = []

    @engine.action("flaky", effect="idempotent")
    def flaky(params, ctx):
        calls.append(ctx.attempt)
        if ctx.attempt == 1:
            raise ActionFailed("busy", retryable=True)

    graph = flow(
        "start -> flaky -> good",
        "flaky.error -> bad",
        flaky=node("flaky", retry={"attempts": 4, **AT_ONCE}),
        good="output",
        bad="output",
    )
    run = engine.run(graph, {"n": 1})
    assert calls == [1, 2]
    assert (run.output, statuses(run)["bad"]) == ([{"n": 1}], "no_input")


def test_nul_round_trips_in_a_value_a_key_and_an_error(engine):
    @engine.action("refuse")
    def refuse():
        raise ActionFailed("no\0way")

    item = {"a\0b": "c\0d"}
    run = engine.get(engine.run(line(refuse="refuse"), item).id, full=True)
    assert (run.status, run.error.message) == ("failed", "no\0way")
    assert run.visit("refuse").inputs == [item]


def test_a_lone_surrogate_is_refused_in_data_and_escaped_in_an_error(engine):
    @engine.action("refuse")
    def refuse():
        raise ActionFailed("bad \ud800")

    with pytest.raises(InvalidInput, match=r"'name' holds the lone surrogate U\+D800"):
        engine.start(line(refuse="refuse"), {"name": "\ud800"})
    assert engine.runs() == []
    assert engine.get(engine.run(line(refuse="refuse")).id).error.message == "bad \\ud800"


def test_a_command_id_starts_one_run_and_refuses_other_input(engine):
    engine.publish(line(out="output"))
    first = engine.start("test", {"a": 1, "b": 2}, command_id="K")
    assert engine.start("test", {"b": 2, "a": 1}, command_id="K").id == first.id
    with pytest.raises(Conflict, match="'K' was already used with other content"):
        engine.start("test", {"a": 1, "b": 3}, command_id="K")
    assert [run.id for run in engine.runs()] == [first.id]


@pytest.mark.parametrize(
    ("effect", "outcome"), [("once", "succeeded"), ("idempotent", "succeeded"), ("read", "failed")]
)
def test_an_oversized_result_stops_the_run_and_is_not_retried(engine, effect, outcome):
    calls = []

    @engine.action("huge", effect=effect)
    def huge():
        calls.append(1)
        return {"blob": "x" * 17 * 2**20}

    run = engine.run(line(fetch=node("huge", retry={"attempts": 4, **AT_ONCE})))
    assert calls == [1]
    assert (run.status, run.error.kind, run.error.node) == ("failed", "limit", "fetch")
    assert "16 MiB" in run.error.message
    assert [attempt.outcome for attempt in run.visit("fetch").attempts] == [outcome]
