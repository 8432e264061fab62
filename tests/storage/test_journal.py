"""The Journal port's contract."""

import pytest

from enactor.application.commit import (
    Commit,
    Guard,
    IncompatibleDatabase,
    StorageError,
    VersionConflict,
)
from support.records import (
    claimed,
    claiming,
    definition_row,
    opening,
    receipt,
    run_row,
    started,
)
from support.sql import execute, is_sqlite, transaction

AWKWARD = [
    {"a\0b": "c\0d", "": ""},
    {"z": 1, "a": 2, "m": {"10": 1, "9": 2}},
    {"big": 10**999 + 7, "low": -(10**999), "edges": [2**53 + 1, 2**63, 2**64, -(2**63) - 1]},
    {"floats": [0.1, 1.0, 1e22, 5e-324, 1.7976931348623157e308, 0.30000000000000004, -0.0]},
    {"_type_": "uuid_hex", "_data_": "not one"},
    {"👩‍👩‍👧": "é e\u0301 \u2028 \uffff \\u0000 '\"%s :x $1"},
    {"kinds": [True, 1, 1.0, "1", None, [], {}, "2027-01-04T12:30:00Z"]},
]


@pytest.mark.parametrize("padding", [0, 50_000], ids=["plain", "compressed"])
def test_awkward_payloads_come_back_exactly(store, padding):
    payloads = [*AWKWARD, {"padding": "x" * padding}]
    store.commit(opening("run", *payloads))
    store.commit(claiming("run", 2, "worker", snapshot=store.load("run").state))
    for whole in (True, False):
        items = store.load("run", whole).state.items.values()
        # Equality would miss the order of keys, 1 against 1.0, and the sign of zero.
        assert repr([item.data for item in items]) == repr(payloads)


def test_a_stream_that_was_never_written_is_empty(store):
    assert store.load("nothing") is None
    assert store.load("nothing", whole=False) is None
    assert store.events("nothing") == []


def test_events_are_read_in_order_from_after_a_version(store):
    store.commit(opening("run"), *(claiming("run", n, f"w{n}") for n in range(2, 12)))
    news = store.wait(store.journal.events_after("run", 8))
    assert (news.state, news.version) == ([claimed("w9"), claimed("w10"), claimed("w11")], 11)
    assert store.wait(store.journal.events_after("run", 11)).version == 11


def test_of_two_appends_at_one_version_the_first_wins(store):
    store.commit(opening("run"))
    first, second = store.together(claiming("run", 2, "a"), claiming("run", 2, "b"))
    assert (first, type(second)) == (None, VersionConflict)
    with pytest.raises(VersionConflict):
        store.commit(claiming("run", 2, "a"))
    assert store.events("run", after=1) == [claimed("a")]


@pytest.mark.parametrize("spoiler", [None, "version", "receipt", "guard"])
def test_a_commit_is_stored_whole_or_not_at_all(store, spoiler):
    store.commit(opening("old", receipts=[receipt("used")]), claiming("old", 2, "a"))
    store.commit(opening("other"))
    commit = Commit(
        [
            *opening("new").appends,
            *claiming("other", 1 if spoiler == "version" else 2, "b").appends,
        ],
        [run_row("new"), run_row("other", status="running"), definition_row("flow")],
        [receipt("fresh"), receipt("used" if spoiler == "receipt" else "unused")],
        [Guard("old", 1 if spoiler == "guard" else 2)],
    )
    (error,) = store.together(commit)
    parts_stored = [
        store.events("new") == [started("new")],
        store.events("other", after=1) == [claimed("b")],
        store.row("new") is not None,
        store.row("other").status == "running",
        store.wait(store.directory.definitions("default")) != [],
        store.receipt("fresh") is not None,
    ]
    assert isinstance(error, VersionConflict if spoiler else type(None))
    assert set(parts_stored) == {spoiler is None}


def test_a_guard_holds_until_its_stream_moves_and_writes_nothing_to_it(store):
    store.commit(opening("guarded"), opening("a", guards=[Guard("guarded", 1), Guard("none", 0)]))
    assert (store.load("guarded").version, store.load("none")) == (1, None)
    store.commit(claiming("guarded", 2, "w"))
    stale, fresh = store.together(
        opening("b", guards=[Guard("guarded", 1)]), opening("c", guards=[Guard("guarded", 2)])
    )
    assert (type(stale), fresh) == (VersionConflict, None)


def test_a_receipt_belongs_to_its_tenant_and_is_never_replaced(store):
    command_id = "order 7 '\"\\ %s 🎉"
    ours, theirs = receipt(command_id, "a"), receipt(command_id, "b", tenant="other")
    store.commit(opening("a", receipts=[ours]), opening("b", receipts=[theirs]))
    with pytest.raises(VersionConflict):
        store.commit(Commit([], receipts=[receipt(command_id, "c")]))
    assert (store.receipt(command_id), store.receipt(command_id, "other")) == (ours, theirs)
    assert store.receipt(command_id, "third") is None


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        (opening("taken"), VersionConflict),
        (claiming("bad", 1, "w", rows=[run_row("bad", status=None)]), StorageError),
        (claiming("bad", 1, "w", rows=[run_row("bad", workflow="\ud800")]), Exception),
    ],
    ids=["conflict", "refused by the database", "refused by the driver"],
)
def test_a_bad_commit_in_a_group_fails_alone(store, bad, error):
    store.commit(opening("taken"))
    good = [f"run{n}" for n in range(12)]
    errors = store.together(*map(opening, good[:5]), bad, *map(opening, good[5:]))
    assert isinstance(errors.pop(5), error)
    assert errors == [None] * 12
    assert all(map(store.row, good))
    assert store.events("bad") == []


def test_commits_in_one_group_write_a_row_in_their_order(store):
    rows = [run_row("run", status=status) for status in ("running", "completed")]
    later = [claiming("run", n, "w", rows=[row]) for n, row in enumerate(rows, start=2)]
    assert store.together(opening("run"), *later) == [None] * 3
    assert store.row("run").status == "completed"


def test_a_commit_that_another_transaction_blocks_holds_up_no_other(store):
    if is_sqlite(store.url):
        pytest.skip("SQLite has one writer at a time")
    store.commit(opening("first"))

    async def submit(commit):
        return store.journal.commit(commit)

    async def outcome(future):
        return await future

    with transaction(store.url) as holder:
        holder.execute(store.database.tables.receipts.insert().values(("default", "K", "", "")))
        blocked = store.wait(submit(opening("blocked", receipts=[receipt("K")])))
        store.commit(opening("free"), claiming("free", 2, "w"))
        assert not blocked.done()
        holder.rollback()
    store.wait(outcome(blocked))
    assert store.receipt("K") == receipt("K")


def test_an_interruption_takes_a_version_and_adds_no_event(store):
    store.commit(opening("run"))
    store.wait(store.journal.interrupt("run"))
    with pytest.raises(VersionConflict):
        store.commit(claiming("run", 2, "w"))
    assert (store.load("run").version, store.events("run")) == (2, [started("run")])


@pytest.mark.usefixtures("as_if_long")
def test_a_load_goes_on_from_the_newest_snapshot(store):
    store.commit(opening("run"))
    for version in (2, 3):
        state = store.load("run").state
        state.owner = f"w{version}"
        store.commit(claiming("run", version, state.owner, snapshot=state))
    store.commit(claiming("run", 4, "last"))
    short, whole = store.load("run", whole=False), store.load("run")
    assert (short.state, short.version) == (whole.state, 4)
    assert (short.events_since_snapshot, whole.events_since_snapshot) == (1, 4)


@pytest.mark.usefixtures("as_if_long")
@pytest.mark.parametrize("damage", ["format = format + 1", "state = substr(state, 1, 9)"])
def test_a_snapshot_that_this_release_cannot_read_is_ignored(store, damage):
    store.commit(opening("run"))
    store.commit(claiming("run", 2, "w", snapshot=store.load("run").state))
    execute(store.url, f"UPDATE {{enactor}}_snapshots SET {damage}")
    assert store.load("run", whole=False) == store.load("run")


@pytest.mark.parametrize(
    ("state", "words"),
    [(b'[["execution.started",99,{}]]', "newer release"), (b"xjunk", "cannot be read")],
)
def test_a_history_that_this_release_cannot_read_is_refused(store, state, words):
    store.commit(opening("run"))
    with transaction(store.url) as connection:
        connection.execute(store.database.tables.commits.update().values(state=state))
    for read in (store.load, store.events):
        with pytest.raises(IncompatibleDatabase, match=words):
            read("run")
