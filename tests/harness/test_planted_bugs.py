"""A harness that cannot fail proves nothing. Each bug here is put into the real code in turn."""

import pytest
from harness.scenarios import strain

from enactor.adapters.storage import group_commit
from enactor.application import pipeline, projections
from enactor.application.runner.runner import Runner
from enactor.application.runner.worker import Worker
from enactor.domain import outcome
from enactor.domain.execution.decide import probing, waits
from enactor.entrypoints.testing.harness import examining, invariants, promises
from enactor.testing import InvariantBroken


def no_fence(patch):
    """A worker that finds its run taken over makes the calls that it had prepared regardless."""
    real = Runner._start_over

    async def start_over(self, error):
        if self._driver:
            self._driver.launch()
        await real(self, error)

    patch.setattr(Runner, "_start_over", start_over)


def no_version_check(patch):
    """A worker whose commit has lost its version goes on as if it had been stored."""

    async def fail(self, entry, error):
        group_commit._settle([entry], None)

    patch.setattr(group_commit.GroupWriter, "_fail", fail)


def no_receipt(patch):
    patch.setattr(pipeline.Ticket, "receipts", lambda self, result: ())


def attempt_recorded_after_the_call(patch):
    real = Runner._commit

    async def commit(self, stream):
        if self._driver:
            self._driver.launch()
        await real(self, stream)

    patch.setattr(Runner, "_commit", commit)


def unknown_retried(patch):
    patch.setattr(outcome, "CAN_BE_UNKNOWN", frozenset())


def probe_believed_too_soon(patch):
    """A stalled worker is taken for a dead one."""
    patch.setattr(probing, "still_able_to_act", lambda *_: ())


def early_signal_dropped(patch):
    real = waits.signal

    def signal(execution, *rest):
        events = real(execution, *rest)
        return events if execution.open_waits else []

    patch.setattr(waits, "signal", signal)


def ended_wait_stays_listed(patch):
    real = projections.waiting_changes
    patch.setattr(projections, "waiting_changes", lambda *given: (real(*given)[0], []))


def dead_worker_never_replaced(patch):
    async def sees_alive(self, other_worker):
        return True

    patch.setattr(Worker, "sees_alive", sees_alive)


def check_only(patch, wanted):
    """Most bugs break several invariants, and the first to notice would hide the others."""
    real = invariants.check

    def check(trial, checks):
        real(trial, [each for each in checks if each[0] == wanted])

    patch.setattr(invariants, "check", check)


@pytest.mark.parametrize(
    ("plant", "scenario", "invariant"),
    [
        (no_fence, "one effect", promises.NEVER_TWICE),
        (no_receipt, "one effect", promises.REQUESTS_COUNT_ONCE),
        (attempt_recorded_after_the_call, "one effect", promises.RECORDED_FIRST),
        (unknown_retried, "one effect", promises.NEVER_TWICE),
        (unknown_retried, "one effect", promises.EVIDENCE),
        (probe_believed_too_soon, "one probe", promises.EVIDENCE),
        (early_signal_dropped, "one signal", promises.NOTHING_LOST),
        (ended_wait_stays_listed, "one signal", promises.REBUILD),
        (dead_worker_never_replaced, "one effect", promises.COMES_TO_REST),
        (no_version_check, "one effect", promises.REPLAY),
    ],
)
def test_a_planted_bug_is_caught(monkeypatch, plant, scenario, invariant):
    plant(monkeypatch)
    check_only(monkeypatch, invariant)
    monkeypatch.setattr(examining, "shrink", lambda plot, _: plot)  # slow, and tested elsewhere
    with pytest.raises(InvariantBroken) as raised:
        strain(scenario, examples=300)
    assert raised.value.report.counterexample.invariant == invariant
