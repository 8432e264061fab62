"""What comes back: its shape, and its size."""

import gzip
import tracemalloc
import zlib

import pytest

from enactor.domain import limits
from support.web import call, reply

JSON = "application/json"


def test_a_response_is_its_status_headers_and_body(engine, server):
    body = {"n": 2**70, "text": "Zoë\0", "list": [0.1, None]}
    server.answers(reply(201, body, X_Request_Id="r1"))
    (response,) = engine.get(engine.run(call(server.url)).id).output
    assert response.pop("headers")["x-request-id"] == "r1"
    assert response == {"status": 201, "body": body}


@pytest.mark.parametrize(
    ("content", "content_type", "body"),
    [
        (b"", JSON, None),
        (b"[1]", "application/problem+json; charset=utf-8", [1]),
        (b"\xef\xbb\xbf[1]", JSON, [1]),
        (b"<html>", JSON, "<html>"),
        (b"[NaN]", JSON, "[NaN]"),
        (b'["\\ud800"]', JSON, '["\\ud800"]'),
        (b"[1]", "text/plain", "[1]"),
        (b"caf\xe9", "text/plain; charset=iso-8859-1", "café"),
        (b"\x89PNG", "image/png", {"base64": "iVBORw=="}),
    ],
)
def test_a_body_is_json_or_else_text_or_else_base64(
    lone_engine, server, content, content_type, body
):
    server.answers(reply(200, content, content_type=content_type))
    assert lone_engine.run(call(server.url, "POST")).output[0]["body"] == body


@pytest.mark.parametrize(
    ("coding", "content"),
    [
        ("gzip", gzip.compress(b"ab" * 100_000)),
        ("gzip", gzip.compress(b"ab" * 50_000) * 2),
        ("deflate", zlib.compress(b"ab" * 100_000)),
    ],
    ids=["gzip", "two gzip streams", "deflate"],
)
def test_a_compressed_body_is_unpacked(lone_engine, server, coding, content):
    server.answers(reply(200, content, content_encoding=coding))
    assert lone_engine.run(call(server.url)).output[0]["body"] == "ab" * 100_000


@pytest.mark.parametrize("content", [gzip.compress(b"ab" * 100_000)[:100], b"plain"], ids=len)
def test_a_compressed_body_that_is_broken_is_not_passed_on(lone_engine, server, content):
    server.answers(reply(200, content, content_encoding="gzip"))
    assert "its body was lost" in lone_engine.run(call(server.url)).error.message


def test_head_gives_no_body_whatever_the_headers_promise(lone_engine, server):
    server.answers(reply(200, b"x" * 10, content_encoding="gzip"))
    assert lone_engine.run(call(server.url, "HEAD")).output[0]["body"] is None


def endless(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n")
    while True:  # until the client leaves
        handler.wfile.write(b"x" * 65_536)


@pytest.mark.parametrize(("method", "outcome"), [("GET", "failed"), ("POST", "succeeded")])
def test_a_body_over_the_limit_is_not_fetched_again(lone_engine, server, method, outcome):
    server.answers(endless)
    run = lone_engine.run(call(server.url, method))
    assert (run.status, run.error.kind) == ("failed", "limit")
    assert "16 MiB" in run.error.message
    assert [each.outcome for each in run.visit("call").attempts] == [outcome]


def test_a_compressed_body_is_never_unpacked_past_the_limit(lone_engine, server):
    server.answers(reply(200, gzip.compress(bytes(60 * limits.MIB)), content_encoding="gzip"))
    tracemalloc.start()
    try:
        run = lone_engine.run(call(server.url))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (run.error.kind, len(server.received)) == ("limit", 1)
    assert peak < 60 * limits.MIB
