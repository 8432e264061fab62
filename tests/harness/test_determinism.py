"""A seed fixes every moment of every trial."""

import time
from itertools import count

import pytest
from harness.scenarios import strain

from enactor.entrypoints.testing.harness.cluster import Cluster


@pytest.fixture
def moments_of(monkeypatch):
    real, seen = Cluster.release, []

    def release(self, moment, fault=None):
        seen.append((moment.process.name, moment.point, moment.about, self.time.elapsed))
        real(self, moment, fault)

    def moments_of(seed):
        seen.clear()
        strain("calls", seed=seed, examples=3)
        return list(seen)

    monkeypatch.setattr(Cluster, "release", release)
    return moments_of


def test_a_slow_machine_changes_nothing_but_another_seed_does(moments_of, monkeypatch):
    first = moments_of(seed=1)
    assert moments_of(seed=2) != first
    monkeypatch.setattr(time, "monotonic", count(time.monotonic()).__next__)
    assert moments_of(seed=1) == first
