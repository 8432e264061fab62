"""The Leases port's contract."""

import asyncio

from support.records import appetite, only_rows, run_row
from support.waiting import until

NOW = 100.0


def claim(store, worker, **wanted):
    return store.wait(store.leases.claim(worker, NOW, appetite(**wanted)))


def ids(haul):
    return sorted(run_id for run_id, _ in haul.claimed)


def renew(store, worker, seconds=60, node_types=()):
    store.wait(store.leases.renew(worker, seconds, node_types))


def is_live(store, worker):
    return store.wait(store.leases.is_live(worker))


def test_a_worker_is_live_from_its_renewal_until_it_lapses_or_resigns(store):
    assert not is_live(store, "w")
    renew(store, "w", 0.02)
    until(lambda: not is_live(store, "w"))
    renew(store, "w")
    assert is_live(store, "w")
    store.wait(store.leases.resign("w"))
    assert not is_live(store, "w")


def test_only_live_workers_that_take_from_the_queue_offer_node_types(store):
    renew(store, "live", node_types=["a", "b"])
    renew(store, "lapsed", -1, ["c"])
    renew(store, "private", node_types=None)
    assert store.wait(store.leases.live_node_types()) == [{"a", "b"}]


def test_the_longest_due_are_claimed_first_and_only_as_many_as_fit(store):
    due = {"a": 3.0, "b": 1.0, "c": 2.0, "later": NOW + 5, "never": None}
    store.commit(only_rows(*(run_row(run_id, due_at=at) for run_id, at in due.items())))
    assert ids(claim(store, "w", room=0)) == []
    assert ids(claim(store, "w", room=2)) == ["b", "c"]
    assert claim(store, "w").claimed == [("a", "trigger.manual")]
    nothing = claim(store, "w")
    assert (nothing.claimed, nothing.next_due_at) == ([], NOW + 5)
    assert sorted(store.wait(store.leases.claimed_by("w"))) == ["a", "b", "c"]


def test_a_claim_passes_to_another_worker_only_when_its_lease_lapses(store):
    store.commit(only_rows(run_row("run")))
    renew(store, "old")
    assert ids(claim(store, "old")) == ["run"]
    assert ids(claim(store, "new")) == []
    renew(store, "old", 0.02)
    assert until(lambda: ids(claim(store, "new"))) == ["run"]
    assert store.wait(store.leases.claimed_by("old")) == []


def test_workers_that_claim_at_once_never_share_a_run(store):
    runs, workers = [f"run{n:02}" for n in range(40)], "abcd"
    store.commit(only_rows(*map(run_row, runs)))
    for worker in workers:
        renew(store, worker)

    async def drain(worker):
        taken = []
        while some := ids(await store.leases.claim(worker, NOW, appetite(room=3))):
            assert len(some) <= 3
            taken += some
        return taken

    async def race():
        return await asyncio.gather(*map(drain, workers))

    assert sorted(run for taken in store.wait(race()) for run in taken) == runs


def test_a_worker_claims_nothing_that_it_lacks_or_was_not_asked_for(store):
    store.commit(only_rows(run_row("1", needs="x y"), run_row("2"), run_row("other")))
    assert ids(claim(store, "w", only=[])) == []
    many = {str(n) for n in range(70_000)}
    assert ids(claim(store, "w", lacking={"x y"}, only=many)) == ["2"]
    assert ids(claim(store, "w", lacking=["x y"])) == ["other"]


def test_a_worker_can_unclaim_only_its_own(store):
    store.commit(only_rows(*(run_row(n, owner=o) for n, o in ["aw", "bw", "cx"])))
    store.wait(store.leases.unclaim("w", ["a", "c"], None))
    store.wait(store.leases.unclaim("w", ["b"], "y"))
    assert [store.row(run_id).owner for run_id in "abc"] == [None, "y", "x"]


def test_a_knock_reaches_the_owner_once(store):
    renew(store, "x")
    store.commit(only_rows(*(run_row(n, owner=o, knocked=True) for n, o in ["aw", "bx"])))
    assert claim(store, "w", room=0, busy=True).knocked == ["a"]
    assert claim(store, "w", busy=True).knocked == []
    assert store.row("b").knocked
