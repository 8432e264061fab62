"""The commands that answer waits and stop runs."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.graphs import call, line, node, set_, signal
from support.web import WebServer

EXAMPLES = Path(__file__).parents[2] / "examples"

pytestmark = pytest.mark.usefixtures("each_database")


def test_a_signal_goes_on_with_the_run_and_then_with_its_parent(enactor, ask, save):
    enactor("publish", save(line("child", go=signal(schema={"required": ["n"]}))))
    parked = ask("run", save(line(it=call("child"), done=set_(done=True))), exits=3)
    (wait,) = ask("waits", "list", "--kind", "signal")
    assert f"enactor signal {wait['run']} go" in enactor("waits", "show", wait["id"]).stdout
    assert "'n' is a required" in enactor("signal", wait["run"], "go", exits=2).stderr
    assert ask("signal", wait["run"], "go", "--payload", '{"n": 1}')["status"] == "completed"
    assert ask("runs", "show", parked["id"])["output"] == [{"n": 1, "done": True}]
    assert [each["id"] for each in ask("runs", "list", "--parent", parked["id"])] == [wait["run"]]
    assert "has ended" in enactor("signal", wait["run"], "go", exits=2).stderr


def test_run_sits_through_delays_and_drives_detached_children(enactor, ask, save):
    enactor("publish", save(line("child", pause=node("wait.delay", {"for": 0.2}))))
    ask("run", save(line(soon=signal(timeout=0.05))))
    ask("run", save(line(it=call("child", {"wait": False}))))
    assert [each["status"] for each in ask("runs", "list")] == ["completed"] * 3


def test_an_event_goes_on_with_the_runs_that_listen(ask, save):
    paid = node("wait.event", {"event": "paid", "match": {"id": 7}})
    parked = ask("run", save(line(it=paid)), exits=3)
    assert ask("emit", "paid", "--payload", '{"id": 7}')["runs"] == [parked["id"]]
    assert ask("runs", "show", parked["id"])["status"] == "completed"


@pytest.fixture
def token_sent_by(ask, save, monkeypatch):
    def run(waiting, **after):
        with WebServer() as server:
            monkeypatch.setenv("ENACTOR_ALLOW_HOSTS", server.host)
            send = node("http.request", {"url": server.url + "/{{ item.token }}"}, into="sent")
            ask("run", save(line(link="callback.create", send=send, it=waiting, **after)), exits=3)
        return server.received[0].target[1:]

    return run


def test_an_approval_is_decided_by_its_link(ask, token_sent_by):
    token = token_sent_by(node("approval", {"title": "?", "link": "{{ item.token }}"}))
    assert ask("approvals", "reject", token)["visits"][-1]["counts"] == {"rejected": 1}


def test_a_callback_is_answered_and_any_wait_is_resolved_by_its_id(ask, token_sent_by):
    token = token_sent_by(node("wait.callback", {"token": "{{ item.token }}"}), go=signal())
    (wait,) = ask("waits", "answer", token, "--payload", '{"n": 1}')["waits"]
    assert ask("waits", "resolve", wait["id"])["output"] == [{"n": 1}]


@pytest.mark.parametrize(("verb", "state"), [("approve", "accepted"), ("reject", "refused")])
def test_the_order_approval_example(enactor, ask, verb, state):
    order = '{"id": 7, "total": 250}'
    parked = ask("run", str(EXAMPLES / "order-approval.yaml"), "--input", order, exits=3)
    assert ask("approvals", "list", "--mine") == []
    assert ask("approvals", "list", "--mine", "--role", "finance") == parked["waits"]
    assert "the role finance" in enactor("approvals", verb, parked["id"], exits=2).stderr
    run = ask("approvals", verb, parked["id"], "--actor", "clerk", "--role", "finance")
    assert (run["output"][0]["state"], run["output"][0]["approval"]["by"]) == (state, "clerk")


@pytest.mark.parametrize(("verb", "status"), [("complete", "completed"), ("decline", "failed")])
def test_a_handoff_is_reported_on(ask, save, verb, status):
    ask("run", save(line(it=node("handoff", {"title": "Wire it"}))), exits=3)
    (task,) = ask("handoffs", "list")
    run = ask("handoffs", verb, task["id"])
    assert (run["status"], run["visits"][1]["asserted"]) == (status, verb == "complete")


def test_pause_resume_and_cancel(enactor, ask, save):
    run_id = ask("run", save(line(go=signal())), exits=3)["id"]
    assert ask("pause", run_id, "--reason", "audit") == {
        "id": run_id,
        "won": True,
        "status": "paused",
    }
    assert "Paused by default: audit" in enactor("runs", "show", run_id).stdout
    assert ask("resume", run_id, exits=3)["status"] == "waiting"
    assert ask("cancel", run_id)["won"]
    assert "had ended first, and is cancelled" in enactor("cancel", run_id, exits=1).stdout


def test_the_follow_up_example():
    shown = subprocess.check_output([sys.executable, EXAMPLES / "follow_up.py"], text=True)
    assert [shown.count(f"to {name}:") for name in ("north", "south", "west")] == [0, 1, 2]
    assert "north: cancelled" in shown


def test_unknown_outcomes_are_listed_and_a_queued_run_tells_its_place(enactor, ask, save, shop):
    enactor("publish", save(line(charge=node("shop.charge", {"order": "{{ item.id }}"}))))
    assert enactor("outcomes").stdout == "There are none.\n"
    queued = [
        ask("start", "test", "--input", '{"id": 7}', "--detach", "--queue", "bulk", "--priority", p)
        for p in ("0", "5")
    ]
    assert "number 2 in the queue 'bulk'" in enactor("runs", "show", queued[0]["id"]).stdout
    Path("reply-is-lost").touch()
    parked = ask("resume", queued[0]["id"], exits=3)
    assert ask("outcomes") == parked["unknown"]
    assert 'as shop.charge with {"order": 7}' in enactor("outcomes").stdout
