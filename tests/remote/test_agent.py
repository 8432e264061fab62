"""The real `enactor agent`, against a real server."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import pytest
from api.serving import open_site

from enactor import Hold
from support.graphs import line, node
from support.waiting import until

APP = f"{Path(__file__).with_name('laptop.py')}:engine"
PROGRAM = """
import json, os, signal, subprocess, sys, time
given = json.load(sys.stdin)
if "on_term" in given:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(given["on_term"]))
if "helper" in given:
    subprocess.Popen(["sleep", str(given["helper"])])
print("wörking", file=sys.stderr, flush=True)
time.sleep(given.get("sleep", 0))
print(given.get("print") or json.dumps({"got": given, "key": "ENACTOR_API_KEY" in os.environ}))
sys.exit(given.get("exit", 0))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with open_site(f"sqlite:///{tmp_path_factory.mktemp('site')}/enactor.db") as site:
        yield site


def spawn(stack, url, key, folder):
    program = shlex.join([sys.executable, "-c", PROGRAM])
    command = [Path(sys.executable).with_name("enactor"), "agent", "--url", url, "--app", APP]
    command += "--exec", f"program={program}", "--exec", "absent=/no/such/program"
    env = os.environ | {"ENACTOR_API_KEY": key}
    process = subprocess.Popen(command, env=env, cwd=folder, stderr=subprocess.PIPE, text=True)
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


def with_an_agent(site, folder):
    api = site.tenant()
    with ExitStack() as stack:
        yield api.library, spawn(stack, site.url, api.colleague("work").key.secret, folder)


@pytest.fixture(scope="module")
def shared(site, tmp_path_factory):
    """An engine whose tenant has an agent."""
    for engine, _ in with_an_agent(site, tmp_path_factory.mktemp("agent")):
        yield engine


@pytest.fixture
def own(site, tmp_path):
    yield from with_an_agent(site, tmp_path)


def task(name, **params):
    return line(it=node("remote.task", {"task": name, **params}, retry={"attempts": 1}))


def transcript(engine, run):
    return "".join(each.transcript for each in engine.attempts(run.id))


def test_an_action_runs_there_with_its_models_log_and_usage(shared):
    run = shared.run(task("render"), [{"n": 2}, {"n": 5}], timeout=30)
    assert (run.output, run.usage) == ([{"n": 5}, {"n": 2}], {"pages": 2})
    assert transcript(shared, run) == f"page 2 of {run.id}\npage 5 of {run.id}\n"


@pytest.mark.parametrize(
    ("name", "item", "status", "says"),
    [
        ("render", {"n": -1}, "failed", "no such page"),
        ("render", {"n": "x"}, "failed", "param 'n'"),
        ("render", {"n": 0}, "reconciliation_required", "ZeroDivisionError"),
        ("program", {"exit": 65}, "failed", "exited with 65"),
        ("program", {"exit": 1}, "reconciliation_required", "exited with 1"),
        ("program", {"print": "Done!"}, "failed", "its stdout"),
        ("absent", {}, "failed", "could not be started"),
    ],
)
def test_only_what_is_known_to_have_failed_is_a_failure(shared, name, item, status, says):
    run = shared.run(task(name), item, timeout=30)
    assert run.status == status
    assert says in (run.error or run.unknown[0].reason).message


def test_a_node_cannot_have_an_action_repeated_that_must_not_be(shared):
    run = shared.run(task("render", effect="idempotent"), {"n": 1}, timeout=30)
    assert (run.error.kind, transcript(shared, run)) == ("invalid_config", "")


def test_a_program_gets_its_input_as_data_and_not_the_key(shared):
    item = {"text": "$(touch x); `y` é", "big": 10**30, "long": "z" * 200_000}
    run = shared.run(task("program"), item, timeout=30)
    assert (run.output, transcript(shared, run)) == ([{"got": item, "key": False}], "wörking\n")


@pytest.mark.parametrize(("name", "outcome"), [("linger", "failed"), ("program", "unknown")])
def test_a_cancel_reaches_the_task_whose_transcript_came_as_it_ran(shared, name, outcome):
    run = shared.start(task(name, lease=3), {"sleep": 60})
    assert until(lambda: transcript(shared, run))
    shared.cancel(run.id)
    assert shared.run(task("render"), {"n": 1}, timeout=30).status == "completed"  # it is free
    assert shared.attempts(run.id)[0].outcome == outcome


def test_sigterm_lets_the_task_finish_and_takes_no_other(own, tmp_path):
    engine, agent = own
    run = engine.start(task("patient"), [{"until": str(tmp_path / "go")}] * 2)
    assert until(lambda: transcript(engine, run))
    agent.terminate()
    (tmp_path / "go").touch()
    assert (agent.wait(30), [a.outcome for a in engine.attempts(run.id)]) == (0, ["succeeded"])
    assert not list(tmp_path.glob("*.db"))


def test_a_frozen_agent_leaves_an_unknown_outcome_which_its_late_report_settles(own, tmp_path):
    engine, agent = own
    run = engine.start(task("patient", lease=2), {"until": str(tmp_path / "go")})
    assert until(lambda: transcript(engine, run))
    agent.send_signal(signal.SIGSTOP)
    assert until(lambda: engine.get(run.id).status == "reconciliation_required")
    (tmp_path / "go").touch()
    agent.send_signal(signal.SIGCONT)
    assert until(lambda: engine.get(run.id).output) == [{"by": agent.pid}]


def test_a_key_without_the_role_ends_it_with_the_reason(site, tmp_path):
    with ExitStack() as stack:
        agent = spawn(stack, site.url, site.tenant().colleague("view").key.secret, tmp_path)
        assert (agent.wait(30), "remote.work" in agent.stderr.read()) == (2, True)


@pytest.mark.parametrize("name", ["quits", "quits_async"])
def test_a_handler_that_calls_sys_exit_is_in_doubt_and_the_agent_lives(shared, name):
    run = shared.start(task(name))
    until(lambda: shared.get(run.id).unknown)
    run = shared.start(task("render"), {"n": 5})
    until(lambda: shared.get(run.id).status == "completed")


def test_a_program_has_ended_although_what_it_started_holds_its_pipes(shared):
    graph = line(it=node("remote.task", {"task": "program"}, timeout=8))
    run = shared.start(graph, {"helper": 12})
    until(lambda: any(each.outcome for each in shared.attempts(run.id)))
    assert shared.wait(run.id).output[0]["got"] == {"helper": 12}


@pytest.mark.parametrize(("code", "outcome"), [(65, "failed"), (0, "unknown")])
def test_a_program_that_is_stopped_is_believed_only_if_it_says_no(own, code, outcome):
    engine, agent = own
    run = engine.start(task("program", lease=3), {"on_term": code, "sleep": 60})
    until(lambda: transcript(engine, run))
    engine.cancel(run.id)
    assert any(f": {outcome}" in said for said in islice(agent.stderr, 2))


def test_an_agent_outlasts_a_suspension_of_its_tenant(sqlite_url, tmp_path):
    refusals = [Hold("suspended")]

    def standing(request):
        if request.operation == "remote.work" and refusals:
            raise refusals.pop()
        return True

    with open_site(sqlite_url) as site:
        site.engine.authorizer(standing)
        for engine, _ in with_an_agent(site, tmp_path):
            run = engine.start(task("render"), {"n": 5})
            until(lambda: engine.get(run.id).status == "completed")  # noqa: B023
    assert not refusals
