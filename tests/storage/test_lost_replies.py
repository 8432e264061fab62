"""A write that goes unanswered may or may not have been stored."""

import asyncio

import pytest

from enactor import Engine
from enactor.adapters.storage.errors import Blocked
from enactor.adapters.storage.group_commit import GroupWriter
from enactor.adapters.storage.writes import Rows
from enactor.application.commit import StorageError, StorageUnavailable, VersionConflict
from support.graphs import line
from support.proxy import LossyProxy
from support.records import claimed, claiming, opening, receipt, started
from support.sql import add_order, create_orders, orders
from support.stores import open_store

LOST = StorageUnavailable("no reply")


@pytest.fixture
def proxy(postgres, emptied_postgres_url):
    with LossyProxy(emptied_postgres_url, postgres.port) as proxy:
        yield proxy


@pytest.fixture(params=["generic", "fast"])
def proxied(request, proxy):
    with open_store(proxy.url, request.param == "generic") as store:
        yield store


@pytest.mark.parametrize("what", ["request", "reply"])
def test_a_group_whose_write_goes_unanswered_is_stored_once(proxied, proxy, what):
    proxy.lose(what, "marked")
    errors = proxied.together(opening("marked", receipts=[receipt("K")]), opening("other"))
    assert (errors, proxy.losses) == ([None, None], 1)
    assert [proxied.events(each) for each in ("marked", "other")] == [
        [started("marked")],
        [started("other")],
    ]


def test_an_unanswered_commit_does_not_take_a_rivals_for_its_own(proxied, proxy):
    proxied.commit(opening("marked"), claiming("marked", 2, "rival"))
    proxy.lose("request", "marked")
    with pytest.raises(VersionConflict):
        proxied.commit(claiming("marked", 2, "us"))
    assert (proxied.events("marked", after=1), proxy.losses) == ([claimed("rival")], 1)


def test_a_start_whose_reply_was_lost_makes_one_run_and_one_effect(proxy):
    calls = []
    with Engine(proxy.url) as engine:
        engine.action("send")(lambda: calls.append(1))
        proxy.lose("reply", "marked")
        run = engine.run(line("marked", send="send"))
        assert (run.status, calls, len(engine.runs()), proxy.losses) == ("completed", [1], 1, 1)


@pytest.mark.parametrize(("what", "tries"), [("request", 2), ("reply", 1)])
def test_a_handlers_transaction_that_goes_unanswered_writes_once(proxy, what, tries):
    create_orders(proxy.url)
    calls = []
    with Engine(proxy.url) as engine:

        @engine.action("order", effect="transactional")
        def order(params, ctx):
            calls.append(1)
            ctx.connection.execute(add_order(1))
            if len(calls) == 1:
                proxy.lose(
                    what, "INSERT INTO enactor.enactor_commits (stream, version, tenant, state) V"
                )

        assert engine.run(line(order="order")).status == "completed"
    assert (orders(proxy.url), len(calls), proxy.losses) == ([1], tries, 1)


def submitted(writes, look_ups=(), patience_seconds=10):
    """The error of one commit, given what each write and look-up does. The last repeats."""

    def scripted(*answers):
        answers = list(answers)

        async def answer(rows):
            given = answers.pop(0) if len(answers) > 1 else answers[0]
            if isinstance(given, Exception):
                raise given
            return given

        return answer

    async def submit():
        writer = GroupWriter(
            scripted(*writes),
            scripted(*look_ups),
            overlaps=False,
            patience_seconds=patience_seconds,
        )
        return (await asyncio.gather(writer.submit(Rows()), return_exceptions=True))[0]

    return asyncio.run(submit())


def test_a_look_up_that_goes_unanswered_is_made_again():
    assert submitted([LOST, VersionConflict()], [LOST, True]) is None


def test_an_unanswered_commit_is_looked_up_whatever_refuses_its_repeat():
    assert submitted([LOST, StorageError("read only")], [True]) is None


def test_a_commit_that_may_be_stored_is_never_reported_as_refused():
    error = submitted([LOST, Blocked("its own first try")], [False], patience_seconds=0.1)
    assert type(error) is StorageUnavailable


def test_closing_answers_every_commit_that_is_still_waiting():
    async def close_in_an_outage():
        writing, writes = asyncio.Event(), []

        async def write(rows):
            writes.append(rows)
            if len(writes) < 3:
                raise LOST
            writing.set()
            await asyncio.Future()

        writer = GroupWriter(write, None, overlaps=False)
        waiting = [writer.submit(Rows())]
        while len(writes) < 2:
            await asyncio.sleep(0)
        waiting.append(writer.submit(Rows()))
        await writing.wait()
        waiting.append(writer.submit(Rows()))
        await writer.close()
        return [type(each.exception()) for each in waiting]

    assert asyncio.run(close_in_an_outage()) == [StorageUnavailable] * 3
