"""What befalls workers in production, with real processes."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from support.depot import calls, release
from support.graphs import line
from support.waiting import until


@pytest.mark.parametrize("safe", [True, False], ids=["idempotent", "once"])
def test_a_killed_workers_step_is_retried_or_unknown_and_a_cancel_takes_effect(
    db_url, launch_worker, client_of, safe
):
    client, doomed = client_of(db_url), launch_worker(db_url, lease=2)
    run = client.start(line(hold="depot.hold_safely" if safe else "depot.hold", note="depot.note"))
    until(calls)
    doomed.signal(signal.SIGKILL)
    heir = launch_worker(db_url)
    if safe:
        until(lambda: len(calls()) == 2)
    else:
        assert client.wait(run.id, 30).status == "reconciliation_required"
    client.cancel(run.id)
    release()
    heir.signal(signal.SIGTERM)
    assert heir.exit_code() == 0
    run = client.get(run.id)
    assert run.status == "cancelled"
    assert calls() == [("hold", doomed.pid), ("hold", heir.pid)][: 2 if safe else 1]
    assert safe or [each.node for each in run.unknown] == ["hold"]


def test_a_stalled_workers_late_success_settles_the_unknown_with_no_second_write(
    db_url, launch_worker, client_of
):
    client, stalled = client_of(db_url), launch_worker(db_url, lease=2)
    run = client.start(line(hold="depot.hold"))
    until(calls)
    until(lambda: stopped_outside_a_write(stalled, db_url))
    launch_worker(db_url)
    run = client.wait(run.id, 30)
    assert (run.status, run.error) == ("reconciliation_required", None)
    release()
    stalled.signal(signal.SIGCONT)
    until(lambda: client.get(run.id).status == "completed")
    run = client.get(run.id, full=True)
    assert (run.output, run.unknown) == ([{"by": stalled.pid}], [])
    assert len(run.visit("hold").attempts) == 1
    assert calls() == [("hold", stalled.pid)]


def stopped_outside_a_write(worker, db_url):
    """SQLite has one write lock, and a process that is frozen with it stops all the others."""
    worker.signal(signal.SIGSTOP)
    os.waitpid(worker.pid, os.WUNTRACED)
    if db_url.startswith("sqlite"):
        with closing(sqlite3.connect(db_url.removeprefix("sqlite:///"), timeout=0)) as connection:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                worker.signal(signal.SIGCONT)
                return False
    return True
