"""What is sent: values stay values, wherever they are put."""

import base64
import json
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from enactor import InvalidDefinition
from enactor.adapters.network.urls import join_url
from enactor.domain.failures import ItemFailed
from support.web import call, reply

AWKWARD = ["a/b", "../admin", "a?b=c&d", "a#b", "50% + 1", "%2e%2e", "Zoë 🙂", "a\r\nb", "{{ x }}"]


@pytest.mark.parametrize("value", AWKWARD)
def test_a_value_in_a_path_or_a_query_arrives_as_itself(lone_engine, server, value):
    url = server.url + "/users/{{ item.v }}/orders?a={{ item.v }}"
    lone_engine.run(call(url, query={"b": "{{ item.v }}"}), {"v": value})
    sent = urlsplit(server.received[0].target)
    assert [unquote(part) for part in sent.path.split("/")] == ["", "users", value, "orders"]
    assert parse_qs(sent.query) == {"a": [value], "b": [value]}


@pytest.mark.parametrize("value", ["", None, ".", ".."])
def test_a_value_cannot_remove_a_part_of_the_path(lone_engine, server, value):
    run = lone_engine.run(call(server.url + "/users/{{ item.v }}", "DELETE"), {"v": value})
    assert (run.status, run.error.kind, server.received) == ("failed", "rejected", [])


@pytest.mark.parametrize(
    "url",
    [
        "{{ item.whole }}",
        "{{ item.base }}/a/{{ item.id }}",
        "http://{{ item.host }}/a/7",
        "http://127.0.0.1:{{ item.port }}/a/7",
    ],
)
def test_a_value_may_be_the_whole_url_its_base_its_host_or_its_port(lone_engine, server, url):
    item = {"whole": f"{server.url}/a/7", "base": server.url, "id": 7}
    lone_engine.run(call(url), item | {"host": server.host, "port": server.server_port})
    assert [each.target for each in server.received] == ["/a/7"]


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("https://", "other.test/", ".shop.test/a"),
        ("https://", "other.test#", ".shop.test/a"),
        ("https://", "me@other.test", "/a"),
        ("https://", "", ".shop.test"),
        ("https://shop.test", ".other.test", ""),
        ("https://shop.test", "ing", "/a"),
        ("https://shop.test", "@other.test", ""),
    ],
)
def test_a_value_cannot_swap_the_host_that_was_written(before, value, after):
    with pytest.raises(ItemFailed, match="cannot be part of a URL's host"):
        join_url([before, after], [value])


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [("https://", "eu", ".shop.test"), ("https://api", "eu", ".shop.test"), ("http://n", 2, "/a")],
)
def test_a_value_may_be_part_of_a_host_name(before, value, after):
    assert join_url([before, after], [value]) == f"{before}{value}{after}"


def test_a_password_in_the_url_is_escaped_and_sent_as_basic_authorisation(lone_engine, server):
    url = "http://{{ item.user }}:{{ item.password }}@" + server.host
    lone_engine.run(call(url), {"user": "me@shop", "password": "p/a#s:s@"})
    credentials = server.received[0].headers["authorization"].removeprefix("Basic ")
    assert base64.b64decode(credentials) == b"me@shop:p/a#s:s@"


def test_a_query_repeats_lists_leaves_out_nulls_and_keeps_what_the_url_has(lone_engine, server):
    query = {"tag": ["a", "b c"], "gone": None, "on": True, "n": 1.5}
    lone_engine.run(call(server.url + "/?x=%2F&flag", query=query))
    assert server.received[0].target == "/?x=%2F&flag&tag=a&tag=b%20c&on=true&n=1.5"


def test_headers_take_numbers_and_accents_and_replace_the_defaults(lone_engine, server):
    lone_engine.run(call(server.url, headers={"X-N": 7, "X-Name": "Zoë\n", "User-Agent": "shop"}))
    sent = server.received[0].headers
    assert (sent["x-n"], sent.get_all("user-agent")) == ("7", ["shop"])
    assert sent["x-name"].encode("latin-1").decode() == "Zoë"


def test_a_value_cannot_add_a_header(lone_engine, server):
    graph = call(server.url, "POST", headers={"X-Note": "{{ item.v }}"})
    run = lone_engine.run(graph, {"v": "a\r\nX-Admin: yes"})
    assert (run.status, server.received) == ("failed", [])
    assert "line break" in run.error.message


@pytest.mark.parametrize("value", [{"n": 2**70, "s": 'Zoë "\0"', "f": 0.1}, None, [], False])
def test_a_json_body_keeps_its_types(lone_engine, server, value):
    lone_engine.run(call(server.url, "POST", json="{{ item.v }}"), {"v": value})
    (sent,) = server.received
    assert (json.loads(sent.body), sent.headers["content-type"]) == (value, "application/json")


@pytest.mark.parametrize(
    ("params", "body", "content_type"),
    [
        ({"form": {"a": "b&c", "n": 1}}, b"a=b%26c&n=1", "application/x-www-form-urlencoded"),
        ({"body": "é,1", "headers": {"Content-Type": "text/csv"}}, "é,1".encode(), "text/csv"),
        ({}, b"", None),
    ],
)
def test_a_body_may_be_a_form_text_or_nothing(lone_engine, server, params, body, content_type):
    lone_engine.run(call(server.url, "POST", **params))
    assert (server.received[0].body, server.received[0].headers["content-type"]) == (
        body,
        content_type,
    )


def test_no_cookie_passes_from_one_request_to_the_next(lone_engine, server):
    server.answers(reply(set_cookie="session=1"))
    lone_engine.run(call(server.url), [{}, {}])
    assert [each.headers["cookie"] for each in server.received] == [None, None]


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"url": "shop.test/a"}, "must begin with http:// or https://"),
        ({"url": "file:///orders.json"}, "must begin with http:// or https://"),
        ({"url": "http://shop.test:99999"}, "out of range"),
        ({"method": "FETCH"}, "'GET'"),
        ({"json": {}, "body": ""}, "only one of"),
        ({"headers": {"a b": "c"}}, "cannot name a header"),
        ({"headers": {"Content-Length": "1"}}, "set from the body"),
        ({"safe_statuses": [404]}, "500"),
        ({"heders": {}}, "did you mean 'headers'"),
    ],
)
def test_a_request_that_can_never_work_is_refused_before_it_runs(lone_engine, params, said):
    with pytest.raises(InvalidDefinition, match=said):
        lone_engine.validate(call(**{"url": "https://shop.test"} | params))
