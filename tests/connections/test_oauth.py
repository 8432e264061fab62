import threading
import time
from urllib.parse import parse_qs

import pytest

from enactor import action
from support.graphs import AT_ONCE, line, node
from support.sql import everything_stored
from support.waiting import until
from support.web import reply


class Provider:
    """Its refresh tokens work once."""

    def __init__(self, server):
        self.server, self.grants, self.done = server, [], []
        self.generation, self.lifetime = 1, None
        self.before_refusing = self.before_granting = lambda: None
        self.settings = {
            "kind": "oauth2",
            "hosts": [server.host],
            "token_url": f"{server.url}/token",
            "client_id": "shop",
            "client_secret": "client-s3cret",
            "refresh_token": "refresh-token-1",
            "access_token": "access-token-0",
        }
        self._lock = threading.Lock()
        server.answers(self.answer)

    def answer(self, handler):
        if handler.path != "/token":
            token = handler.headers["authorization"]
            if token != f"Bearer access-token-{self.generation}":
                self.before_refusing()
                return reply(401)(handler)
            self.done.append(token)
            return reply(body={"for": token})(handler)
        body = next(r.body for r in self.server.received if r.headers is handler.headers)
        form = {name: values[0] for name, values in parse_qs(body.decode()).items()}
        self.before_granting()
        with self._lock:
            self.grants.append(form["grant_type"])
            if form.get("refresh_token", "") not in ("", f"refresh-token-{self.generation}"):
                return reply(400, {"error": "invalid_grant", "was": form["refresh_token"]})(handler)
            self.generation += 1
        granted = {"access_token": f"access-token-{self.generation}", "expires_in": self.lifetime}
        if "refresh_token" in form:
            granted["refresh_token"] = f"refresh-token-{self.generation}"
        return reply(body=granted)(handler)


@pytest.fixture
def provider(server):
    return Provider(server)


def posting(server, **settings):
    params = {"url": f"{server.url}/orders", "method": "POST", "connection": "crm"}
    return line(post=node("http.request", params, concurrency=8, retry=AT_ONCE, **settings))


def test_eight_items_in_two_processes_share_one_refresh(
    open_engine, options, server, provider, db_url
):
    engines = [open_engine(**options, worker="own") for _ in range(2)]
    engines[0].connections.put("crm", provider.settings)
    provider.before_refusing = threading.Barrier(8, timeout=20).wait
    runs = [engine.start(posting(server), [{}] * 4) for engine in engines]
    outputs = [
        item
        for engine, run in zip(engines, runs, strict=True)
        for item in engine.wait(run.id).output
    ]
    assert [item["body"] for item in outputs] == [{"for": "Bearer [hidden]"}] * 8
    assert (provider.grants, len(provider.done)) == (["refresh_token"], 8)
    assert "-token-" not in everything_stored(db_url)


def test_the_new_refresh_token_is_kept_for_the_next_time(engine, server, provider):
    provider.lifetime = 0.001
    engine.connections.put("crm", provider.settings | {"expires_at": time.time() - 1})
    assert [engine.run(posting(server)).status for _ in range(3)] == ["completed"] * 3
    assert [each.target for each in server.received] == ["/token", "/orders"] * 3


def test_client_credentials_need_no_token_to_begin_with(engine, server, provider):
    engine.connections.put("crm", provider.settings | {"refresh_token": None, "access_token": None})
    assert engine.run(posting(server), [{}] * 8).status == "completed"
    assert provider.grants == ["client_credentials"]
    assert server.received[0].headers["authorization"] == "Basic c2hvcDpjbGllbnQtczNjcmV0"


def test_a_refused_refresh_is_a_known_failure_with_a_remedy(engine, server, provider):
    engine.connections.put("crm", provider.settings | {"refresh_token": "refresh-token-spent"})
    run = engine.run(posting(server))
    assert (run.status, run.error.kind, provider.done) == ("failed", "denied", [])
    assert run.error.message.endswith("answered 400 invalid_grant")
    assert "again" in run.error.remedy.label


def test_a_refresh_outlives_the_run_that_wanted_it(engine, server, provider):
    engine.connections.put("crm", provider.settings)
    asked, go_on = threading.Event(), threading.Event()
    provider.before_granting = lambda: (asked.set(), go_on.wait(20))
    run = engine.start(posting(server))
    assert asked.wait(20)
    engine.cancel(run.id)
    go_on.set()
    assert until(lambda: provider.grants)
    assert (engine.run(posting(server)).status, len(provider.grants)) == ("completed", 1)


def test_a_write_that_timed_out_waiting_for_its_token_is_not_unknown(engine, server):
    provider, answer = Provider(server), threading.Event()
    provider.before_granting = lambda: answer.wait(10)
    engine.connections.put("crm", provider.settings | {"access_token": None})
    params = {"url": f"{server.url}/orders", "method": "POST", "connection": "crm"}
    run = engine.run(line(post=node("http.request", params, timeout=1, retry={"attempts": 1})))
    answer.set()
    assert [each.target for each in server.received] == ["/token"]
    assert run.status == "failed"


def test_a_transactional_action_can_renew_its_token(engine, server):
    engine.connections.put("crm", Provider(server).settings | {"access_token": None})

    @action("copy", effect="transactional", connection=lambda _: "crm")
    def copy(_, ctx):
        ctx.credential.for_url(server.url)

    engine.register(copy)
    run = engine.run(line(copy=node("copy", retry={"attempts": 1})))
    assert (run.error, run.status) == (None, "completed")
