"""Following redirects without leaking credentials or mistaking what was done."""

import pytest

from enactor import Engine
from support.web import call, reply

UNKNOWN = "reconciliation_required"
SECRETS = {"Authorization": "Bearer t", "Cookie": "s=1", "X-Api-Key": "k"}


@pytest.mark.parametrize(
    ("method", "status", "then"),
    [
        *(("GET", status, "GET") for status in (301, 302, 303, 307, 308)),
        ("HEAD", 301, "HEAD"),
        ("POST", 302, "GET"),
        ("POST", 303, "GET"),
        ("PUT", 303, "GET"),
        ("POST", 307, "POST"),
        ("PUT", 308, "PUT"),
    ],
)
def test_a_redirect_is_followed_and_only_307_and_308_send_a_write_on(
    lone_engine, server, method, status, then
):
    server.answers(reply(status, location="../new?a=1"), reply())
    params = {} if method in ("GET", "HEAD") else {"json": 1}
    assert lone_engine.run(call(server.url + "/a/old", method, **params)).status == "completed"
    second = server.received[1]
    assert (second.method, second.target) == (then, "/new?a=1")
    assert second.body == (b"1" if then in ("POST", "PUT") else b"")


@pytest.mark.parametrize(("method", "status"), [("POST", 301), ("PUT", 301), ("DELETE", 302)])
def test_a_write_to_a_place_that_moved_is_not_called_done_because_a_get_worked(
    lone_engine, server, method, status
):
    server.answers(reply(status, location="/new"), reply())
    run = lone_engine.run(call(server.url, method))
    assert (run.status, len(server.received)) == (UNKNOWN, 1)
    assert f"moved to {server.url}/new" in run.unknown[0].reason.message


def test_credentials_follow_a_redirect_only_within_their_origin(lone_engine, server, other):
    server.answers(reply(302, location="/next"), reply(302, location=other.url))
    lone_engine.run(call(server.url, headers="{{ item }}"), SECRETS | {"Accept": "text/csv"})
    assert {name: server.received[1].headers[name] for name in SECRETS} == SECRETS
    abroad = other.received[0].headers
    assert [name for name in SECRETS if name in abroad] == []
    assert (abroad["host"], abroad["accept"]) == (other.host, "text/csv")


def test_a_write_that_is_sent_on_to_another_origin_keeps_its_key(lone_engine, server, other):
    server.answers(reply(307, location=other.url))
    other.answers(reply(500), reply())
    run = lone_engine.run(call(server.url, "POST", idempotency_header="Idempotency-Key"))
    key = run.visit("call").attempts[0].idempotency_key
    assert [each.headers["idempotency-key"] for each in other.received] == [key, key]


@pytest.mark.parametrize("status", [303, 307])
@pytest.mark.parametrize("then", ["404", "429", "nobody listens", "no URL", "loop"])
def test_nothing_after_a_redirect_proves_that_a_write_failed(
    lone_engine, server, deaf_url, status, then
):
    location = {"nobody listens": deaf_url, "no URL": "mailto:me"}.get(then, "/next")
    moved = reply(status, location=location)
    server.answers(moved, reply(int(then)) if then.isdigit() else moved)
    run = lone_engine.run(call(server.url + "/first", "POST"))
    assert run.status == UNKNOWN
    assert [each.target for each in server.received].count("/first") == 1


def test_a_redirect_that_names_no_place_leaves_a_write_unknown(lone_engine, server):
    server.answers(reply(302))
    assert lone_engine.run(call(server.url, "POST")).status == UNKNOWN


def test_a_loop_of_redirects_ends_a_read_and_is_not_retried(lone_engine, server):
    server.answers(reply(302, location="/"))
    assert (lone_engine.run(call(server.url)).error.kind, len(server.received)) == ("limit", 6)


@pytest.mark.parametrize(("method", "status"), [("GET", "failed"), ("POST", UNKNOWN)])
def test_each_hop_must_be_an_allowed_address(sqlite_url, server, other, method, status):
    server.answers(reply(307, location=other.url))
    with Engine(sqlite_url, allow_hosts=[server.host]) as engine:
        run = engine.run(call(server.url, method))
    why = run.error or run.unknown[0].reason
    assert (run.status, why.kind, other.received) == (status, "denied", [])
    assert "ENACTOR_ALLOW_HOSTS" in why.remedy.label
