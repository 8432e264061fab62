import base64
import logging
from urllib.parse import quote

import pytest

from enactor import Engine, InvalidDefinition, action
from enactor.application.connections.hosts import permits
from support.graphs import line, node, set_
from support.sql import everything_stored
from support.web import call, hang_up, reply

SECRET = "sk/live+9f8e7d6c5b4a"
PAIR = base64.b64encode(f"me:{SECRET}".encode()).decode()
KINDS = {
    "bearer": ({"token": SECRET}, "authorization", f"Bearer {SECRET}"),
    "basic": ({"username": "me", "password": SECRET}, "authorization", f"Basic {PAIR}"),
    "header": ({"name": "X-Key", "value": SECRET}, "x-key", SECRET),
    "query": ({"name": "key", "value": SECRET}, None, f"/?a=1&key={quote(SECRET, safe='')}"),
}


def connect(engine, server, kind="bearer"):
    engine.connections.put("crm", {"kind": kind, "hosts": [server.host], **KINDS[kind][0]})


def echo(status, pad=0):
    def answer(handler):
        heard = f"{handler.path} {handler.headers.get('authorization')} {handler.headers['x-key']}"
        body = {"pad": "x" * pad, heard: heard, "packed": base64.b64encode(heard.encode()).decode()}
        reply(status, body, x_heard=heard)(handler)

    return answer


@pytest.mark.parametrize("kind", KINDS)
def test_a_secret_is_sent_and_is_then_nowhere_even_if_it_is_echoed(
    engine, server, db_url, caplog, kind
):
    caplog.set_level(logging.DEBUG)
    connect(engine, server, kind)
    server.answers(echo(200), echo(400), echo(500), hang_up)
    graph = call(server.url, "POST", connection="crm", query={"a": 1})
    runs = [engine.run(graph) for _ in range(4)]
    assert [each.status for each in runs] == [
        "completed",
        "failed",
        *["reconciliation_required"] * 2,
    ]
    _, header, value = KINDS[kind]
    assert (server.received[0].headers[header] if header else server.received[0].target) == value
    everything = repr([runs, engine.connections.list()]) + everything_stored(db_url) + caplog.text
    assert "[hidden]" in runs[1].error.message
    for form in ("9f8e7d6c", PAIR[8:20]):
        assert form not in everything
    assert runs[0].output[0]["body"]["packed"].count("[hidden]") == 1


@pytest.mark.parametrize("pad", range(262, 282, 4))
def test_an_echo_that_is_cut_off_leaves_no_part_worth_having(sqlite_url, options, server, pad):
    with Engine(sqlite_url, **options) as engine:
        connect(engine, server)
        server.answers(echo(400, pad))
        assert SECRET[:8] not in engine.run(call(server.url, connection="crm")).error.message


def test_an_author_cannot_send_it_elsewhere(engine, server, other):
    connect(engine, server)
    run = engine.run(call(other.url, "POST", connection="crm"))
    assert (run.status, run.error.kind, other.received) == ("failed", "denied", [])
    assert other.host in run.error.remedy.label
    engine.run(call(server.url, connection="crm", headers={"Host": "elsewhere.test"}))
    assert server.received[0].headers["host"] == server.host


@pytest.mark.parametrize("kind", KINDS)
def test_a_redirect_cannot_either(engine, server, other, kind):
    connect(engine, server, kind)
    server.answers(reply(302, location="/next"), reply(302, location=other.url))
    assert engine.run(call(server.url, connection="crm")).status == "completed"
    sent = [
        repr([each.target, each.headers.items()]) for each in (*server.received, *other.received)
    ]
    assert ["9f8e7d6c" in each or PAIR in each for each in sent] == [True, True, False]


def test_a_redirect_that_has_the_secret_in_its_url_is_not_followed(engine, server, other):
    connect(engine, server, "query")
    server.answers(lambda handler: reply(302, location=other.url + handler.path)(handler))
    assert (engine.run(call(server.url, connection="crm")).error.kind, other.received) == (
        "denied",
        [],
    )


@pytest.mark.parametrize(
    ("entry", "url", "permitted"),
    [
        ("api.crm.test", "https://API.crm.test./v1", True),
        ("api.crm.test", "http://api.crm.test/", False),
        ("http://api.crm.test", "http://api.crm.test/", True),
        ("api.crm.test", "https://api.crm.test.other.test/", False),
        ("api.crm.test", "https://api.crm.test@other.test/", False),
        ("api.crm.test", "https://other.test\\@api.crm.test/", False),
        ("api.crm.test:8443", "https://api.crm.test/", False),
        ("*.crm.test", "https://a.b.crm.test/", True),
        ("*.crm.test", "https://evilcrm.test/", False),
        ("[::1]:80", "http://[::1]/", True),
    ],
)
def test_which_urls_a_host_covers(entry, url, permitted):
    assert permits([entry], url) is permitted


def test_another_tenants_connection_is_missing(engine, server):
    connect(engine, server)
    run = engine.acting_as(tenant="other").run(call(server.url, "POST", connection="crm"))
    assert (run.error.message, server.received) == ("unknown connection 'crm'; none exists", [])
    assert (run.visit("call").attempt_count, "connections put" in run.error.remedy.label) == (
        0,
        True,
    )


def test_a_look_up_uses_the_connection_too(engine, server):
    connect(engine, server)
    server.answers(hang_up, echo(200))
    run = engine.run(call(server.url, "POST", connection="crm", lookup_url=server.url + "/find"))
    assert (run.status, server.received[1].headers["authorization"]) == (
        "completed",
        f"Bearer {SECRET}",
    )
    assert "9f8e7d6c" not in repr(run.output)


def test_a_hosts_own_action_gets_the_credential_and_cannot_record_it(engine, server, caplog):
    caplog.set_level(logging.INFO)
    connect(engine, server)

    @action("sync", effect="read", connection=lambda params: params["via"], retry={"attempts": 1})
    def sync(params, ctx):
        header = ctx.credential.for_url(server.url).headers["authorization"]
        if params["fail"]:
            raise RuntimeError(header)
        return {"sent": header}

    engine.register(sync)
    good, bad = (
        engine.run(line(it=node("sync", {"via": "crm", "fail": f}))) for f in (False, True)
    )
    assert (good.output, bad.error.message) == (
        [{"sent": "Bearer [hidden]"}],
        "RuntimeError: Bearer [hidden]",
    )
    assert "RuntimeError: Bearer [hidden]" in caplog.text


@pytest.mark.parametrize(
    "root", ["connections.crm.token", "connection.token", "secrets.crm", "env.KEY"]
)
def test_no_reference_can_read_a_secret(root):
    with pytest.raises(InvalidDefinition):
        Engine().validate(line(leak=set_(copy="{{ " + root + " }}")))


@pytest.mark.parametrize(
    "params",
    [
        {"headers": {"Authorization": f"Bearer {SECRET}"}},
        {"headers": {"X-API-Key": SECRET}},
        {"headers": {"x-shop-access-token": SECRET}},
        {"headers": {"X-Whatever": f"Bearer {SECRET}"}},
        {"headers": {"Authorization": "Bearer {{ item.none | '' }}" + SECRET}},
        {"headers": {"Cookie": f"session={SECRET}"}},
        {"query": {"api_key": SECRET}},
        {"url": f"https://crm.test/?access_token={SECRET}"},
        {"url": "https://me:9f8e7d6c@crm.test/"},
    ],
)
def test_a_typed_credential_is_refused_with_the_remedy(params):
    with pytest.raises(InvalidDefinition, match="Keep it in a connection") as refused:
        Engine().validate(line(it=node("http.request", {"url": "https://crm.test"} | params)))
    assert "9f8e7d6c" not in str(refused.value)
    assert refused.value.remedy is not None


def test_what_only_looks_like_a_credential_is_published():
    headers = {
        "Authorization": "Bearer {{ item.token }}",
        "Idempotency-Key": "a",
        "Cookie": "lang=en",
    }
    query = {"key": "title", "page_token": "abc", "token": "ETH", "author": "me"}
    params = {
        "url": "https://crm.test/a@b",
        "headers": headers | {"X-Next-Token": "1"},
        "query": query,
    }
    assert Engine().validate(line(it=node("http.request", params))) is None


def echoed(engine, server, username, password, body, item=None, **settings):
    basic = {"kind": "basic", "hosts": [server.host], "username": username, "password": password}
    engine.connections.put("crm", basic)
    server.answers(reply(body=body))
    params = {"url": server.url, "connection": "crm"}
    return engine.run(line(get=node("http.request", params, **settings)), item).output[0]


@pytest.mark.parametrize(
    ("password", "shown"), [("api_token", "[hidden]"), ("p" * 32, "made-up-name-123456")]
)
def test_a_username_is_hidden_where_it_is_the_key(engine, server, password, shown):
    name = "made-up-name-123456"
    assert echoed(engine, server, name, password, {"user": name})["body"] == {"user": shown}


def test_the_search_for_echoes_leaves_the_items_own_fields_alone(engine, server):
    item = echoed(engine, server, "shop", "test", {"said": "test"}, {"mode": "test"}, into="got")
    assert (item["mode"], item["got"]["body"]) == ("test", {"said": "[hidden]"})


def test_a_short_password_is_hidden_only_as_a_whole_word(engine, server):
    body = echoed(engine, server, "shop", "test", {"latest": "contest shop%3Atest"})["body"]
    assert body == {"latest": "contest shop%3A[hidden]"}
