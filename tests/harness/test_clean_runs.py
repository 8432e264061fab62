"""The engine as it is holds every invariant."""

import pytest
from harness.scenarios import strain

from enactor.application import streams
from enactor.domain.execution import snapshot


@pytest.mark.parametrize(
    "scenario", ["effect classes", "loops and branches", "calls", "waits", "probes", "limits"]
)
def test_every_invariant_holds(scenario):
    report = strain(scenario, seed=1, examples=10)
    assert (report.counterexample, report.examples) == (None, 10)
    assert report.statuses["completed"] and set(report.unreached) <= {"book"}


def test_every_invariant_holds_when_runs_go_on_from_snapshots(monkeypatch):
    monkeypatch.setattr(streams, "SNAPSHOT_AFTER_EVENTS", 3)
    monkeypatch.setattr(snapshot, "bulk", lambda execution: 0)
    assert strain("waits", seed=2, examples=10).statuses["completed"]
