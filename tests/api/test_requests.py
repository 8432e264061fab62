"""What every route does alike: bodies, parameters, idempotency and problems."""

import json
import logging
import socket

import pytest
from api.serving import ok, refused

from enactor import AsyncEngine, StorageUnavailable
from support.graphs import line, set_

ECHO = line("echo", it=set_(seen=True))
JSON = {"content-type": "application/json"}


@pytest.fixture
def api(lone_api):
    ok(lone_api.post("/v1/workflows", json=ECHO))
    return lone_api


def start(api, content, headers=JSON):
    return api.post("/v1/runs?wait=20", content=content, headers=headers)


def with_input(text):
    return f'{{"workflow": "echo", "input": {text}}}'


def status_line(api, head, body=b""):
    """The answer to a request whose body is never finished."""
    url = api.base_url
    with socket.create_connection((url.host, url.port), timeout=20) as connection:
        connection.sendall(f"POST /v1/runs HTTP/1.1\r\nHost: x\r\n{head}\r\n\r\n".encode() + body)
        return connection.makefile("rb").readline().decode()


def test_the_same_key_gives_the_same_run_whether_quoted_or_bare(api):
    def post(key, n):
        return start(api, with_input(f'{{"n": {n}}}'), {"idempotency-key": key})

    first, again = ok(post('a"b', 1)), ok(post(r'"a\"b"', 1))
    assert first["id"] == again["id"]
    assert "other content" in refused(post('a"b', 2), 422, "conflict")["detail"]
    refused(post("k" * 201, 1), 422, "rejected")
    assert len(api.read("/v1/runs")["items"]) == 1


def test_values_come_back_exactly(api):
    item = {"big": 10**400 + 1, "fraction": 0.1, "text": "é\0\u2028", "time": "2027-01-01T00:00Z"}
    assert ok(start(api, with_input(json.dumps(item))))["output"] == [item | {"seen": True}]


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"content-type": "application/x-www-form-urlencoded"},
        {"content-type": "text/plain;charset=UTF-8"},
        {"content-type": "application/vnd.example+json"},
    ],
)
def test_json_is_read_however_a_plain_client_labels_it_and_after_a_bom(api, headers):
    content = with_input('{"sum": "a+b=c&d%20"}').encode("utf-8-sig")
    assert ok(start(api, content, headers))["output"][0]["sum"] == "a+b=c&d%20"


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        ('{"workflow": "echo",}', 400, "remove the comma"),
        ('{"workflow": "echo"} {}', 400, "several"),
        ('{"workflow": "a", "workflow": "echo"}', 400, "written twice"),
        (b'{"workflow": "\xff"}', 400, "not UTF-8"),
        (with_input('{"n": NaN}'), 400, "NaN"),
        (with_input('{"n": 0.12345678901234567890123}'), 400, "exactly"),
        (with_input(f'{{"n": {"9" * 5_000}}}'), 400, "digits"),
        (with_input(r'{"n": "\ud800"}'), 422, "surrogate"),
        (r'{"\ud800": 1}', 422, "surrogate"),
        (with_input('{"n":' * 101 + "1" + "}" * 101), 422, "100 levels"),
        (with_input("[" * 1_000_000), 422, "100 levels"),
        ('{"workflow": "echo", "inptu": {}}', 422, "'inptu'; did you mean 'input'"),
        ('{"workflow": "echo", "priority": "1"}', 422, "`priority`: expected"),
        ("", 422, "`workflow`"),
        ("[]", 422, "expected `object`"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_body_is_refused_in_words(api, content, status, words):
    assert words in refused(start(api, content), status)["detail"]
    assert api.read("/v1/runs")["items"] == []


@pytest.mark.parametrize("headers", [{"content-type": "text/xml"}, {"content-encoding": "gzip"}])
def test_another_kind_of_body_is_refused(api, headers):
    refused(start(api, with_input("{}"), headers), 415, "rejected")


def test_an_oversized_body_is_refused_without_waiting_for_its_end(api):
    key, size = f"Authorization: {api.headers['authorization']}", 2 * 1024 * 1024 + 1
    assert " 413 " in status_line(api, f"{key}\r\nContent-Length: {size}")
    chunk = f"{size:x}\r\n".encode() + b" " * size
    assert " 413 " in status_line(api, f"{key}\r\nTransfer-Encoding: chunked", chunk)
    refused(start(api, b" " * size), 413, "limit")


def test_a_stranger_is_refused_without_waiting_for_the_body(api):
    assert " 401 " in status_line(api, "Content-Length: 10")


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("staus=failed", 422, "'staus'; did you mean 'status'"),
        ("status=broken", 422, "`status`"),
        ("limit=0", 422, "`limit`"),
        ("after=yesterday", 422, "the id of a run"),
        ("limit=1&limit=2", 400, "'limit' twice"),
        ("workflow=%ff", 400, "UTF-8"),
    ],
)
def test_a_bad_query_is_refused_by_name(api, query, status, words):
    assert words in refused(api.get(f"/v1/runs?{query}"), status)["detail"]


def test_a_text_is_never_taken_for_the_path_of_a_file(api, tmp_path):
    (file := tmp_path / "secret.json").write_text(json.dumps(ECHO))
    for path in ("/v1/workflows", "/v1/validations"):
        refused(api.post(path, json=str(file)), 422)
    assert api.post("/v1/runs", json={"workflow": str(file)}).status_code in (404, 422)


def test_a_wrong_route_or_method_is_a_problem_too(api):
    refused(api.get("/v1/nothing"), 404, "missing_input")
    refused(answer := api.delete("/v1/runs"), 405)
    for each in (answer, api.options("/v1/runs")):
        assert {*each.headers["allow"].split(", ")} == {"GET", "POST", "OPTIONS"}


def test_a_problem_never_echoes_the_key(api):
    secret = api.key.secret
    wrong = {"authorization": f"Bearer {secret}x"}
    for answer in (api.get(f"/v1/runs/{secret}"), api.get("/v1/me", headers=wrong)):
        assert answer.is_client_error
        assert secret[-20:] not in answer.text


@pytest.mark.parametrize(
    ("error", "status", "kind"),
    [(ZeroDivisionError, 500, "error"), (StorageUnavailable, 503, "unavailable")],
)
def test_our_own_trouble_goes_to_the_log_and_not_to_the_client(
    api, monkeypatch, caplog, error, status, kind
):
    async def broken(*_, **__):
        raise error("at db.internal")

    monkeypatch.setattr(AsyncEngine, "runs", broken)
    with caplog.at_level(logging.WARNING, "enactor"):
        assert "db.internal" not in str(refused(api.get("/v1/runs"), status, kind))
    assert "db.internal" in caplog.text
