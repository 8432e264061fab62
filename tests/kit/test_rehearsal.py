"""The test kit, as a user meets it."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import BaseModel

from enactor import ActionFailed, Engine, InvalidInput
from enactor.entrypoints.testing import rehearsal as rehearsal_module
from enactor.testing import Rehearsal, lost_reply, timed_out
from support.graphs import line, node


def delay(length):
    return node("wait.delay", {"for": length})


def test_time_stands_still_until_it_is_moved_and_each_timer_fires_at_its_own_time(rehearsal):
    began, times = rehearsal.now, []
    rehearsal.stub("note", lambda params: times.append(rehearsal.now - began))
    started = rehearsal.start(line(a=delay("1d"), b="note", c=delay("2d"), d="note", e=delay("9d")))
    rehearsal.settle()
    assert (rehearsal.now, times) == (began, [])
    rehearsal.advance("5d")
    assert times == [timedelta(days=1), timedelta(days=3)]
    assert rehearsal.wait(started.id, timeout="1d").status == "waiting"
    assert rehearsal.now - began == timedelta(days=6)


def test_it_goes_to_a_moment_but_never_back(rehearsal):
    rehearsal.advance(datetime(2031, 1, 1, tzinfo=UTC))
    with pytest.raises(InvalidInput, match="does not go back"):
        rehearsal.advance(datetime(2030, 6, 1, tzinfo=UTC))


def test_a_script_gives_one_outcome_to_each_call(rehearsal):
    busy = ActionFailed("busy", retry_after="1h")
    fetch = rehearsal.stub("fetch", busy, timed_out(), {"ok": True}, effect="read")
    run = rehearsal.run(line(it=node("fetch", {"n": "{{ item.n }}"})), {"n": 1})
    assert (run.output, fetch.params) == ([{"ok": True}], [{"n": 1}] * 3)
    assert [call.attempt for call in fetch.calls] == [1, 2, 3]


def test_a_stub_of_a_real_action_keeps_its_contract_and_leaves_the_real_one_alone(rehearsal):
    class Charge(BaseModel):
        amount: int

    shop = Engine()

    @shop.action("charge", effect="idempotent")
    def charge(params: Charge):
        raise AssertionError("the real handler")

    rehearsal.register(*shop.registered())
    stub = rehearsal.stub("charge", lost_reply(), None)
    assert rehearsal.run(line(it=node("charge", {"amount": "5"}))).status == "completed"
    assert stub.params == [Charge(amount=5)] * 2
    assert shop.registered()[0].handler is charge


def test_http_can_be_stubbed_also_after_a_run_has_used_the_workflow(rehearsal):
    rehearsal.publish(line(it=node("http.request", {"url": "http://127.0.0.1:9/"})))
    for status in (200, 201):
        rehearsal.stub("http.request", {"status": status})
        assert rehearsal.run("test").output[0]["status"] == status


def test_it_never_touches_the_database_that_the_environment_names(monkeypatch, tmp_path):
    monkeypatch.setenv("ENACTOR_DB", f"sqlite:///{tmp_path}/real.db")
    with Rehearsal() as engine:
        assert engine.run(line(a="output")).status == "completed"
    assert list(tmp_path.iterdir()) == []


def test_a_handler_that_hangs_fails_the_test_instead_of_hanging_it(rehearsal, monkeypatch):
    monkeypatch.setattr(rehearsal_module, "_GIVE_UP_AFTER_SECONDS", 0.1)

    @rehearsal.action("hang")
    async def hang():
        await asyncio.Event().wait()

    with pytest.raises(TimeoutError, match="does a handler hang"):
        rehearsal.run(line(it="hang"))
