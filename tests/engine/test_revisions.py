import pytest

from enactor import Conflict, InvalidInput, NotFound
from support.graphs import call, flow, line, set_, signal


def test_revisions_say_who_published_them(engine):
    engine.publish(line())
    engine.acting_as(actor="ann").publish(line(a=set_(n=1)))
    found = engine.definitions.revisions("test")
    assert [(each.revision, each.published_by) for each in found] == [(2, "ann"), (1, "default")]


def test_a_diff_names_each_change(lone_engine):
    edges = ("start -> a", "start -> b")
    lone_engine.publish(flow(*edges, "b -> c", a=set_(n=1), b=set_(), c=set_()))
    assert lone_engine.definitions.diff("test").changes == []
    lone_engine.definitions.save_draft(flow(*edges[::-1], a=set_(n=True, m=2), b=set_()))
    diff = lone_engine.definitions.diff("test")
    assert (diff.before, diff.after) == (1, "draft")
    assert [(each.kind, ".".join(each.path)) for each in diff.changes] == [
        ("changed", "nodes.a.params.fields.n"),
        ("added", "nodes.a.params.fields.m"),
        ("removed", "nodes.c"),
        ("removed", "edges"),
        ("reordered", "edges"),
    ]
    with pytest.raises(NotFound, match="no revision 0"):
        lone_engine.definitions.diff("test", before=0)


def test_a_draft_is_published_only_as_its_publisher_saw_it(engine):
    seen = engine.definitions.save_draft(line())
    engine.definitions.save_draft(line(a=set_()))
    with pytest.raises(Conflict, match="someone else"):
        engine.definitions.publish_draft("test", expected_version=seen.version)
    assert engine.definitions.publish_draft("test", expected_version=2).revision == 1


def test_validation_is_an_answer(lone_engine):
    found = lone_engine.definitions.validate(line(a="sett"))
    assert (found.valid, [(p.node, p.path) for p in found.problems]) == (
        False,
        [("a", ["nodes", "a", "type"])],
    )
    assert lone_engine.definitions.validate(line()).valid


def test_the_gate_starts_off_and_opens_only_on_something_published(engine):
    engine.definitions.save_draft(line())
    with pytest.raises(NotFound, match="nothing published"):
        engine.definitions.set_gate("test", "live")
    engine.publish(line())
    assert engine.definitions.summary("test").gate == "off"
    engine.definitions.set_gate("test", "shadow")
    assert [each.gate for each in engine.definitions.list()] == ["shadow"]
    with pytest.raises(InvalidInput, match="did you mean 'live'"):
        engine.definitions.set_gate("test", "Live")


def test_an_archived_workflow_starts_nothing_and_its_runs_go_on(engine, open_engine):
    engine.publish(line(go=signal()))
    engine.definitions.set_gate("test", "live")
    parked = engine.run("test")
    open_engine(worker=False).definitions.archive("test")
    for refused in (lambda: engine.start("test"), lambda: engine.publish(line())):
        with pytest.raises(Conflict, match="archived"):
            refused()
    assert "archived" in engine.run(line("parent", it=call("test"))).error.message
    assert (engine.definitions.list(), len(engine.definitions.list(archived=True))) == ([], 1)
    engine.signal(parked.id, "go")
    assert engine.wait(parked.id).status == "completed"
    assert engine.definitions.restore("test").gate == "off"
    assert engine.run("test").status == "waiting"
