"""The nodes that rearrange items."""

import pytest

from support.graphs import flow, line, node, when


@pytest.fixture
def through(lone_engine):
    def through(kind, params, items):
        run = lone_engine.run(line(it=node(kind, params)), items)
        return run.output if run.status == "completed" else run.error.message

    return through


def column(name, *values):
    return [{name: value} for value in values]


def test_set_keeps_the_other_fields_unless_told_not_to(through):
    fields = {"b": "{{ item.a }}"}
    assert through("set", {"fields": fields}, {"a": 1}) == [{"a": 1, "b": 1}]
    assert through("set", {"fields": fields, "keep": False}, {"a": 1}) == [{"b": 1}]


def test_split_makes_an_item_of_each_element(through):
    assert through("split", {"field": "a.b"}, {"a": {"b": column("n", 1, 2)}}) == column("n", 1, 2)
    assert through("split", {"field": "a", "into": "n"}, {"a": [1, 2]}) == column("n", 1, 2)
    assert "`into: FIELD`" in through("split", {"field": "a"}, {"a": [1]})
    assert "is text, not a list" in through("split", {"field": "a"}, {"a": "x"})


def test_aggregate_gives_one_item(through):
    assert through("aggregate", {"into": "all"}, column("n", 1, 2)) == [{"all": column("n", 1, 2)}]


@pytest.mark.parametrize(
    ("given", "order", "expected"),
    [
        ([10, "9", None, 1.5], "asc", [1.5, "9", 10, None]),
        ([None, 1, 2], "desc", [2, 1, None]),
        (["b", "É", "a"], "asc", ["a", "b", "É"]),
        (["2027-01-04T09:00Z", "2027-01-04T10:00+02:00"], "desc", None),
    ],
)
def test_sort_orders_by_what_values_mean(through, given, order, expected):
    result = through("sort", {"by": "v", "order": order}, column("v", *given))
    assert result == column("v", *(expected or given))


def test_sort_by_several_keys_is_stable(through):
    items = [{"a": a, "b": b, "i": i} for i, (a, b) in enumerate([(1, 1), (0, 1), (1, 2), (1, 1)])]
    result = through("sort", {"by": ["a", {"field": "b", "order": "desc"}]}, items)
    assert [item["i"] for item in result] == [1, 2, 0, 3]


def test_sort_refuses_values_that_have_no_order(through):
    assert through("sort", {"by": "v"}, column("v", 1, "x")) == "cannot order 1 and 'x' in 'v'"


def test_limit_keeps_the_first_or_the_last(through):
    items = column("n", 1, 2, 3)
    assert through("limit", {"count": 2}, items) == items[:2]
    assert through("limit", {"count": 2, "keep": "last"}, items) == items[1:]
    assert through("limit", {"count": 0, "keep": "last"}, items) == []


def test_dedupe_keeps_the_first_of_equals(through):
    items = [{"a": 1, "b": 2}, {"b": 2, "a": 1}, {"a": True, "b": 2}]
    assert through("dedupe", {}, items) == [items[0], items[2]]
    assert through("dedupe", {"by": "b"}, items) == items[:1]


@pytest.mark.parametrize(
    ("match", "counts"),
    [
        ("first", {"huge": 1, "large": 1, "default": 1}),
        ("all", {"huge": 1, "large": 2, "default": 1}),
    ],
)
def test_switch_sends_items_out_by_case(lone_engine, match, counts):
    cases = [
        {"output": name, **when("{{ item.n }}", "gt", n)} for name, n in [("huge", 9), ("large", 1)]
    ]
    graph = line(it=node("switch", {"cases": cases, "match": match}))
    assert lone_engine.run(graph, column("n", 10, 5, 0)).visit("it").counts == counts


def test_random_follows_its_weights_and_its_draws_are_recorded(engine):
    graph = line(it=node("random", {"weights": {"often": 9, "never": 0, "seldom": 1}}))
    run = engine.run(graph, [{}] * 2_000)
    counts = run.visit("it").counts
    assert counts.keys() == {"often", "seldom"} and 100 < counts["seldom"] < 320
    assert engine.get(run.id).visit("it").counts == counts


@pytest.mark.parametrize(
    ("keep", "extra"),
    [("matched", []), ("left", [{"id": 2}]), ("all", [{"id": 2}, {"ref": 3, "paid": 1}])],
)
def test_merge_joins_named_inputs_by_key(lone_engine, keep, extra):
    graph = flow(
        "start -> orders -> both.left",
        "start -> payments -> both.right",
        orders=node("split", {"field": "orders"}),
        payments=node("split", {"field": "payments"}),
        both=node("merge", {"mode": "join", "key": "id", "right_key": "ref", "keep": keep}),
    )
    payments = [{"ref": "1", "paid": 5}, {"ref": 3, "paid": 1}, {"ref": 1, "paid": 6}]
    run = lone_engine.run(graph, {"orders": column("id", 1, 2), "payments": payments})
    assert run.output == [{"id": 1} | payments[0], {"id": 1} | payments[2], *extra]


def test_fail_gives_its_kind_and_remedy(lone_engine):
    params = {"message": "no {{ item.what }}", "kind": "denied", "remedy": {"label": "Ask"}}
    error = lone_engine.run(line(it=node("fail", params)), {"what": "key"}).error
    assert (error.kind, error.message, error.remedy.label) == ("denied", "no key", "Ask")
