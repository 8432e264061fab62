"""The Directory port's contract."""

from enactor.application.ports import RunFilter
from support.records import definition_row, only_rows, run_row


def test_a_row_comes_back_exactly_and_is_replaced_whole(store):
    first = run_row("run", tenant="ünï '\"\\ 🎉", created_at=1799086781.1234567, owner="w")
    second = run_row("run", revision=None, due_at=None, finished_at=0.1 + 0.2, at_rest=True)
    for row in (first, second):
        store.commit(only_rows(row))
        assert repr(store.row("run")) == repr(row)
    assert store.row("other") is None


def test_runs_are_listed_newest_first_by_tenant_and_filter(store):
    store.commit(
        only_rows(
            run_row("2", workflow="other"),
            run_row("1", status="failed", unknown=1),
            run_row("4", tenant="other", status="failed", unknown=1),
            run_row("3", status="failed"),
        )
    )

    def listed(**wanted):
        return [row.id for row in store.wait(store.directory.runs("default", RunFilter(**wanted)))]

    assert listed() == ["3", "2", "1"]
    assert listed(workflow="other") == ["2"]
    assert listed(status="failed") == ["3", "1"]
    assert listed(with_unknown=True) == ["1"]
    assert listed(before="3", limit=1) == ["2"]


def test_any_number_of_runs_can_be_asked_whether_they_rest(store):
    store.commit(only_rows(run_row("1"), run_row("2", at_rest=True), run_row("x", at_rest=True)))
    assert store.wait(store.directory.at_rest([])) == []
    assert store.wait(store.directory.at_rest([str(n) for n in range(70_000)])) == ["2"]


def test_definitions_are_listed_by_tenant_in_order_of_name(store):
    first, second = definition_row("B", revision=None), definition_row("a", revision=2)
    store.commit(only_rows(definition_row("a"), definition_row("c", tenant="other")))
    store.commit(only_rows(second, first))
    assert store.wait(store.directory.definitions("default")) == [first, second]
