import pytest

from enactor import Conflict, Engine, InvalidDefinition, NotFound
from support.graphs import flow, line, node, set_, when


def problems(graph):
    with pytest.raises(InvalidDefinition) as refused:
        Engine().validate(graph)
    return [str(each) for each in refused.value.problems]


@pytest.mark.parametrize(
    ("graph", "complaint"),
    [
        (flow("start -> a -> b -> a", a="output", b="output"), "cycle: a -> b -> a"),
        (flow("start -> outt", out="output"), "unknown node 'outt'; did you mean 'out'?"),
        (line(a="sett"), "node 'a': unknown type 'sett'; did you mean 'set'?"),
        (line(a=node("limit", {"count": 1, "kep": "last"})), "did you mean 'keep'?"),
        (line(a="SET"), "did you mean 'set'?"),
        (line(a="limit"), "param 'count' is required"),
        (line(a=node("limit", {"count": "many"})), "param 'count'"),
        (line(a=node("if", when(1, "is", 1)), b="output"), "unknown output 'main'"),
        (line(a=node("if", when(1, ">", 1))), "write '>' as 'gt'"),
        (line(a=node("if", when("x", "matches", "(?=x)"))), "bad pattern"),
        (line(a=set_(x="{{ steps.b.output.x }}"), b="output"), "'b', which is not upstream"),
        (line(a=set_(x="{{ error.message }}")), "needs `run_on_failure`"),
        (line(a=node("output", on_eror="drop")), "did you mean 'on_error'?"),
        (line(a=node("output", retry={"attempts": 2})), "`retry` has no meaning for output"),
        (line(a=node("output", version=2)), "has no version 2"),
        (flow("start -> a", "start -> a", a="output"), "written twice"),
        (flow("a -> start", a="output"), "no edge may lead into the trigger"),
        ({"name": "x", "nodes": {"a": {"type": "output"}}}, "the graph has no trigger"),
        (flow(**{f"n{i}": "output" for i in range(2_000)}), "over the limit of 2,000"),
    ],
)
def test_a_broken_graph_is_refused_with_its_cause(graph, complaint):
    (found,) = problems(graph)
    assert complaint in found


def test_every_problem_comes_in_one_answer():
    graph = flow("start -> a -> b -> nowhere", a="sett", b=set_(x="{{ itme.x }}"))
    assert len(problems(graph)) == 3


def test_a_refused_definition_stores_nothing(engine):
    with pytest.raises(InvalidDefinition):
        engine.publish(line(a="sett"))
    assert engine.definitions.list() == []


def test_unchanged_content_makes_no_new_revision(engine):
    published = [engine.publish(line(a=set_(v=v))) for v in (1, 1, 2)]
    assert [(each.revision, each.created) for each in published] == [(1, 1), (1, 0), (2, 1)]
    assert engine.run("test").output == [{"v": 2}]
    assert engine.run("test", revision=1).output == [{"v": 1}]
    assert engine.definitions.get("test", 1) == line(a=set_(v=1))


def test_a_start_sees_what_another_engine_has_just_published(open_engine):
    ours, theirs = open_engine(), open_engine(worker=False)
    ours.publish(line(a=set_(v=1)))
    assert ours.run("test").revision == 1
    theirs.publish(line(a=set_(v=2)))
    assert ours.run("test").output == [{"v": 2}]


def test_a_draft_may_be_broken_but_cannot_run(engine):
    draft = engine.definitions.save_draft(line(a="sett"))
    with pytest.raises(NotFound, match="nothing published"):
        engine.start("test")
    with pytest.raises(InvalidDefinition):
        engine.definitions.publish_draft("test")
    engine.definitions.save_draft(line(a=set_(v=1)), expected_version=draft.version)
    with pytest.raises(Conflict, match="someone else has saved it"):
        engine.definitions.save_draft(line(a="output"), expected_version=draft.version)
    assert engine.definitions.publish_draft("test").revision == 1
    assert engine.run("test").output == [{"v": 1}]


def test_an_unknown_workflow_is_refused_with_the_nearest_name(engine):
    engine.publish(line("orders", a="output"))
    with pytest.raises(NotFound, match="did you mean 'orders'"):
        engine.start("ordres")


def test_a_revision_keeps_the_action_version_that_it_was_published_with(engine):
    engine.action("price")(lambda: {"version": 1})
    engine.publish(line(a="price"))
    engine.action("price", version=2)(lambda: {"version": 2})
    assert engine.run("test").output == [{"version": 1}]
    assert engine.publish(line(a="price")).revision == 2
    assert engine.run("test").output == [{"version": 2}]
    assert engine.run(line(a=node("price", version=1))).output == [{"version": 1}]
