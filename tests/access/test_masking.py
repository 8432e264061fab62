import logging

import pytest

from enactor import ActionInDoubt, Outputs, action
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


@action("login", effect="read")
def login():
    return Outputs({"main": [{"jar": COOKIE}]}, conceal=[COOKIE])


@pytest.mark.parametrize("text", ["sent {}.", "({})", "{}: 403", "cookie={}", "/a/{}/b"])
def test_a_cookie_is_masked_wherever_it_stands(lone_engine, text):
    lone_engine.register(login)
    run = lone_engine.run(line(login="login", say=set_(said=text.format("{{ item.jar }}"))))
    assert "s3cr3t" not in repr(run.output)


@pytest.mark.parametrize("view", ["waits", "link"])
def test_a_cookie_is_masked_in_listed_waits_and_on_a_links_page(stage, view):
    stage.register(login)
    ask = {"title": "Go on?", "description": "as {{ item.jar }}", "link": "{{ item.token }}"}
    run = stage.run(line(login="login", link="callback.create", ask=node("approval", ask)))
    assert "s3cr3t" not in repr(run.waits)
    shown = stage.waits.list() if view == "waits" else stage.links.get(stage.tokens(run.id)[0])
    assert "s3cr3t" not in repr(shown)


def test_a_cookie_is_masked_in_the_log_of_a_stray_exception(lone_engine, caplog):
    caplog.set_level(logging.INFO)

    @action("use")
    def use(params):
        raise RuntimeError(f"refused {params['jar']}")

    lone_engine.register(login, use)
    lone_engine.run(line(login="login", use=node("use", {"jar": "{{ item.jar }}"})))
    assert "s3cr3t" not in caplog.text


def test_a_token_is_masked_in_what_a_handler_writes_to_its_log(lone_engine, caplog):
    lone_engine.register(action("mail")(lambda _, ctx: ctx.log.warning("to %s", ctx.item["token"])))
    lone_engine.run(line(link="callback.create", mail="mail"))
    assert "to [hidden]" in caplog.text


def test_a_handlers_log_keeps_what_has_nothing_to_hide_and_a_bad_template_fails_nothing(
    lone_engine, caplog, monkeypatch
):
    monkeypatch.setattr(logging, "raiseExceptions", False)
    monkeypatch.setattr(caplog.handler, "handleError", lambda _: None)

    @action("chatty")
    def chatty(_, ctx):
        ctx.log.warning("item %s", 7)
        ctx.log.warning("%d", "seven")
        ctx.log.error("it broke", exc_info=ValueError(ctx.item["jar"]))

    lone_engine.register(login, chatty)
    assert lone_engine.run(line(login="login", chatty="chatty")).status == "completed"
    first, _, last = (each for each in caplog.records if each.name == "enactor.actions")
    assert (first.msg, first.args) == ("item %s", (7,))
    assert (last.exc_info, last.exc_text) == (None, "ValueError: sid=[hidden]")
