import logging

import pytest

from enactor import ActionInDoubt, action
from support.graphs import call, line, node, set_
from support.web import WebServer, reply

COOKIE = "sid=s3cr3t-c00kie-value"


@pytest.fixture(autouse=True)
def _log_everything(caplog):
    for name in (None, "enactor.runs"):
        caplog.set_level(logging.DEBUG, name)


def all_that_is_shown(engine, caplog):
    runs = [each.id for each in engine.runs()]
    views = [engine.feed(limit=1000), engine.waits.list(), engine.outcomes.list(), caplog.text]
    for run in runs:
        views += engine.get(run), engine.get(run, full=True), engine.attempts(run)
        views.append(engine.history(run, limit=1000))
    return repr(views)


def test_a_token_reaches_handlers_and_no_view_feed_or_log(open_engine, caplog):
    sent, told = [], []

    @action("send")
    def send(params):
        sent.append(params["text"].rpartition("/")[2])
        raise RuntimeError(f"could not send {params['text']}")

    engine = open_engine(send)
    engine.on_unknown(told.append)
    text = "https://shop.test/hooks/callbacks/{{ item.token }}"
    engine.publish(line("child", send=node("send", {"text": text})))
    big = set_(nested={"pad": "x" * 130, "t": "{{ item.token }}", "more": "y" * 9_000})
    engine.run(line(link="callback.create", big=big, child=call("child")))
    shown = all_that_is_shown(engine, caplog) + repr(told)
    assert "could not send https://shop.test/hooks/callbacks/[hidden]" in shown
    assert sent[0][36:44] not in shown
    assert engine.links.answer(sent[0]).workflow == "test"


def test_a_cookie_can_be_sent_on_but_is_shown_nowhere(open_engine, caplog):

    @action("doubt")
    def doubt(params):
        raise ActionInDoubt(f"sent {params['cookie']}")

    engine = open_engine(doubt, allow_hosts=["127.0.0.1"])
    engine.publish(line("child", copy=set_(theirs="{{ item.jar }}")))
    with WebServer() as server:
        server.answers(reply(set_cookie=f"{COOKIE}; Path=/; HttpOnly"), reply(body={"got": COOKIE}))
        headers = {"Cookie": "{{ item.theirs }}"}
        graph = line(
            login=node("http.request", {"url": server.url}),
            keep=set_(jar="{{ item.headers['set-cookie'] }}"),
            child=call("child"),
            use=node("http.request", {"url": server.url, "headers": headers}),
            doubt=node("doubt", {"cookie": "{{ item.body.got }}"}),
        )
        assert engine.run(graph).status == "reconciliation_required"
    assert server.received[1].headers["cookie"].startswith(COOKIE)
    shown = all_that_is_shown(engine, caplog)
    assert "sid=[hidden]" in shown
    assert "s3cr3t" not in shown


def test_ordinary_data_is_left_as_it_is(lone_engine):
    item = {"cookie": "oatmeal", "url": "/?sid=12345678901234", "id": "cbt_123"}
    assert lone_engine.run(line(), item).output == [item]
