"""A run that goes on from its snapshot decides as it would from its whole history."""

import pytest

from enactor import ActionFailed, Engine
from enactor.domain.execution.snapshot import compacted
from support.graphs import AT_ONCE, line, node
from support.sql import execute
from support.stores import open_store

pytestmark = pytest.mark.usefixtures("as_if_long")


def engine_with(url, calls, broken):
    engine = Engine(url, grace=2)

    @engine.action("send")
    async def send(params, ctx):
        calls.append(n := ctx.item["n"])
        if n in broken:
            raise ActionFailed("down", retryable=True)
        return {"sent": n}

    return engine


def test_a_parked_run_goes_on_from_its_snapshot_as_from_its_history(shop_url):
    graph = line(send=node("send", on_error="pause", retry={"attempts": 2, **AT_ONCE}))
    items = [{"n": n} for n in range(120)]
    with engine_with(shop_url, [], broken={115}) as engine:
        runs = [engine.run(graph, items) for _ in range(2)]
    assert [run.status for run in runs] == ["paused", "paused"]
    execute(shop_url, f"DELETE FROM {{enactor}}_snapshots WHERE stream = '{runs[1].id}'")
    with open_store(shop_url) as store:
        short, whole = store.load(runs[0].id, whole=False), store.load(runs[0].id)
    assert not short.state.whole
    assert (compacted(short.state), short.version) == (compacted(whole.state), whole.version)

    sequels = []
    for run in runs:
        with engine_with(shop_url, calls := [], broken=()) as engine:
            engine.resume(run.id)
            sequels.append((engine.wait(run.id).output, calls))
    assert sequels[0] == sequels[1]
    assert sequels[0][0] == [{"sent": n} for n in range(120)]
