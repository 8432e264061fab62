"""How a graph runs."""

import asyncio

import pytest

from enactor import ActionFailed, InvalidInput, Keep, NewItem, Origin, Outputs, Remedy
from support.graphs import flow, line, node, set_, statuses, when

NEVER = node("filter", when(1, "is", 2))


def test_a_join_gets_items_in_the_order_that_its_edges_are_written(engine):
    second_is_done = asyncio.Event()

    @engine.action("slow")
    async def slow():
        await second_is_done.wait()
        return {"from": "slow"}

    @engine.action("quick")
    async def quick():
        second_is_done.set()
        return {"from": "quick"}

    graph = flow("start -> a -> both", "start -> b -> both", a="slow", b="quick", both="merge")
    assert engine.run(graph).output == [{"from": "slow"}, {"from": "quick"}]


def test_a_node_with_no_items_is_skipped_with_a_reason(engine):
    graph = flow(
        "start -> none -> a -> b",
        "start -> halt -> c -> d",
        none=NEVER,
        halt=node("stop", {"message": "enough"}),
        **dict.fromkeys("abcd", "merge"),
    )
    run = engine.run(graph)
    assert (run.status, run.output) == ("completed", [])
    assert statuses(run) == {
        "start": "completed",
        "none": "completed",
        "a": "no_input",
        "b": "upstream_skipped",
        "halt": "halted",
        "c": "branch_halted",
        "d": "branch_halted",
    }
    assert run.visit("d").message == "'halt' stopped this branch: enough"


def test_the_output_is_what_reached_the_output_nodes_or_else_the_leaves(lone_engine):
    nodes = {"b": set_(v="b"), "a": set_(v="a")}
    leaves = flow("start -> a", "start -> b", **nodes)
    chosen = flow("start -> a -> out", "start -> b", **nodes, out="output")
    assert lone_engine.run(leaves).output == [{"v": "b"}, {"v": "a"}]
    assert lone_engine.run(chosen).output == [{"v": "a"}]


def test_a_step_reference_follows_the_items_own_descent(engine):
    fields = {
        "order": "{{ trigger.id }}",
        "tag": "{{ steps.tagged.output.tag }}",
        "sku": "{{ item.sku }}",
        "about": "{{ subject.name }}",
    }
    graph = line(
        tagged=set_(tag="#{{ item.id }}"),
        lines=node("split", {"field": "lines"}),
        sorted=node("sort", {"by": "sku"}),
        label=node("set", {"fields": fields, "keep": False}),
    )
    orders = [{"id": 1, "lines": [{"sku": "c"}, {"sku": "a"}]}, {"id": 2, "lines": [{"sku": "b"}]}]
    run = engine.run(graph, orders, subject={"type": "shop", "id": 1, "name": "north"})
    assert [tuple(item.values()) for item in run.output] == [
        (1, "#1", "a", "north"),
        (2, "#2", "b", "north"),
        (1, "#1", "c", "north"),
    ]


def test_a_step_reference_with_several_ancestors_fails_instead_of_guessing(lone_engine):
    graph = line(each="merge", all="aggregate", pick=set_(n="{{ steps.each.output.n }}"))
    run = lone_engine.run(graph, [{"n": 1}, {"n": 2}])
    assert (run.error.kind, run.error.node) == ("missing_input", "pick")
    assert "descends from more than one" in run.error.message


def test_a_result_replaces_the_item_sits_beside_it_or_passes_it_on(lone_engine):
    lone_engine.action("answer")(lambda: {"ok": True})
    lone_engine.action("silent")(lambda: None)
    for written, expected in [
        ("answer", {"ok": True}),
        (node("answer", into="reply"), {"n": 1, "reply": {"ok": True}}),
        ("silent", {"n": 1}),
    ]:
        assert lone_engine.run(line(a=written), {"n": 1}).output == [expected]


def test_a_handler_gives_items_on_named_outputs_and_derived_items_keep_their_origin(engine):
    @engine.action("fetch", effect="read", outputs=["new", "seen"])
    def fetch():
        letter = NewItem({"subject": "hello"}, Origin("mail", "m1"))
        return Outputs({"new": [letter], "seen": [Keep()]}, "page 1 of 2", incomplete=True)

    graph = flow(
        "start -> fetch",
        "fetch.new -> derive -> tell",
        fetch="fetch",
        derive=set_(x=1),
        tell=node("set", {"fields": {"id": "{{ origin.id }}"}, "keep": False}),
    )
    run = engine.run(graph)
    assert (run.output, run.incomplete) == ([{"id": "m1"}], True)
    assert (run.visit("fetch").counts, run.visit("fetch").message) == (
        {"new": 1, "seen": 1},
        "page 1 of 2",
    )


def test_a_handler_cannot_change_what_was_recorded(lone_engine):
    @lone_engine.action("meddle")
    def meddle(params, ctx):
        params["list"].append("params")
        ctx.item["list"].append("item")

    graph = line(a=node("meddle", {"list": "{{ item.list }}"}))
    assert lone_engine.run(graph, {"list": []}).output == [{"list": []}]


def test_after_a_failure_nothing_starts_but_a_result_in_flight_is_recorded(engine):
    began, failed = asyncio.Event(), asyncio.Event()

    @engine.action("slow")
    async def slow():
        began.set()
        await failed.wait()
        await asyncio.sleep(0.05)

    @engine.action("broken")
    async def broken():
        await began.wait()
        failed.set()
        raise ActionFailed("no card", kind="denied", remedy=Remedy("Add a card", "/cards"))

    graph = flow("start -> a -> after", "start -> b", a="slow", after="slow", b="broken")
    run = engine.run(graph)
    assert run.error.to_dict() == {
        "kind": "denied",
        "node": "b",
        "message": "no card",
        "remedy": {"label": "Add a card", "href": "/cards"},
    }
    assert [each.outcome for each in run.visit("a").attempts] == ["succeeded"]
    assert statuses(run)["after"] == "upstream_failed"


def test_a_graph_with_two_triggers_starts_from_the_one_that_is_named(lone_engine):
    graph = flow("start -> a", "other -> b", other="trigger.manual", a=set_(v=1), b=set_(v=2))
    with pytest.raises(InvalidInput, match="which trigger"):
        lone_engine.start(graph)
    assert lone_engine.run(graph, trigger="other").output == [{"v": 2}]


class TestClosingTheBooks:
    @pytest.fixture
    def closings(self, engine):
        seen = []
        engine.action("close")(lambda params: seen.append(params))
        return seen

    def graph(self, middle):
        params = {"n": "{{ item.n }}", "why": "{{ error.message }}"}
        close = node("close", params, run_on_failure=True)
        return line(middle=middle, close=close, after=set_(after=True))

    def test_a_normal_pass_sees_no_error(self, engine, closings):
        run = engine.run(self.graph("merge"), {"n": 1})
        assert (closings, run.output) == ([{"n": 1, "why": None}], [{"n": 1, "after": True}])

    def test_after_a_failure_it_runs_once_and_the_failure_stands(self, engine, closings):
        run = engine.run(self.graph(node("fail", {"message": "boom"})), [{"n": 1}, {"n": 2}])
        assert (run.status, closings) == ("failed", [{"n": None, "why": "boom"}])
        assert statuses(run)["after"] == "upstream_failed"

    def test_after_a_skip_it_gets_the_empty_handed_nodes_message(self, engine, closings):
        engine.action("fetch", effect="read")(lambda: Outputs(message="no new mail"))
        run = engine.run(self.graph("fetch"))
        assert (run.status, closings) == ("completed", [{"n": None, "why": "no new mail"}])
        assert statuses(run)["after"] == "upstream_skipped"

    def test_it_does_not_run_behind_a_clean_stop(self, engine, closings):
        run = engine.run(self.graph("stop"))
        assert (statuses(run)["close"], closings) == ("branch_halted", [])

    def test_it_waits_until_unknown_outcomes_have_settled(self, engine, closings):
        @engine.action("doubt")
        def doubt(params, ctx):
            raise OSError("lost") if ctx.item["n"] == 1 else ActionFailed("refused")

        run = engine.run(self.graph("doubt"), [{"n": 1}, {"n": 2}])
        assert (run.status, closings) == ("reconciliation_required", [])
        engine.reconcile(run.id, happened=True, reason="seen")
        assert engine.wait(run.id).status == "failed"
        assert closings == [{"n": None, "why": "refused"}]
