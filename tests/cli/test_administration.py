import json

import pytest

from enactor import Engine
from support.graphs import line, set_

pytestmark = pytest.mark.usefixtures("each_database")


def test_a_key_is_printed_alone_listed_and_revoked(enactor, ask):
    made = enactor("keys", "create", "--actor", "ann", "--tenant", "acme", "--role", "view,start")
    engine = Engine(worker=False)
    assert engine.authenticated(made.stdout.strip()).caller.roles == ("view", "start")
    engine.close()
    (key,) = ask("keys", "list", "--tenant", "acme")
    assert ask("keys", "revoke", key["id"], "--tenant", "acme")["revoked_at"]
    assert "ann" in enactor("keys", "list", "--tenant", "acme").stdout


def test_connections_are_kept_from_stdin_and_never_printed(enactor, ask, monkeypatch):
    monkeypatch.setenv("ENACTOR_SECRET_KEYS", enactor("connections", "new-key").stdout)
    written = json.dumps({"kind": "bearer", "hosts": ["crm.test"], "token": "9f8e7d6c"})
    said = [enactor("connections", "put", "crm", "-", stdin=written).output]
    said.append(enactor("connections", "put", "crm", "-", stdin=written[:-1], exits=2).output)
    for words in (["list"], ["show", "crm"], ["rotate"], ["delete", "crm"]):
        said.append(enactor("connections", *words).output)
    assert ("9f8e7d6c" in repr(said), "crm.test" in said[2], ask("connections", "list")) == (
        False,
        True,
        [],
    )


def test_a_workflow_is_compared_gated_and_archived(enactor, ask, save):
    for n in (1, 2):
        ask("publish", save(line(a=set_(n=n))))
    assert [each["revision"] for each in ask("workflows", "revisions", "test")] == [2, 1]
    diff = enactor("workflows", "diff", "test", "--before", "1")
    assert diff.stdout == "changed nodes.a.params.fields.n: 1 -> 2\n"
    assert ask("workflows", "gate", "test", "live")["gate"] == "live"
    ask("workflows", "archive", "test")
    assert "Restore it first" in enactor("start", "test", exits=2).stderr
    assert not ask("workflows", "restore", "test")["archived"]


def test_events_and_figures_are_printed(enactor, ask, save):
    run = ask("run", save(line()))
    events = [json.loads(each) for each in enactor("feed", "--json").stdout.splitlines()]
    assert (events[0]["type"], {each["run"] for each in events}) == (
        "execution.started",
        {run["id"]},
    )
    first = json.loads(enactor("runs", "history", run["id"], "--json").stdout.splitlines()[0])
    followed = enactor("runs", "history", run["id"], "--follow", "--after", first["cursor"])
    assert len(followed.stdout.splitlines()) == len(events) - 1
    assert (ask("stats")["finished"]["completed"], ask("usage")["usage"]) == (1, {})
    assert "completed in 24 hours" in enactor("stats").stdout
    assert (ask("runs", "attempts", run["id"]), ask("health", exits=1)["database"]) == ([], True)
