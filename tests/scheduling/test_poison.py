import subprocess
import sys

import pytest

from support import poisoned_worker
from support.graphs import line


@pytest.mark.parametrize(
    ("db_url", "effect"), [("sqlite", "pure"), ("postgres", "read")], indirect=["db_url"]
)
def test_a_step_that_kills_every_worker_is_named_and_those_beside_it_are_not(
    open_engine, db_url, effect
):
    desk = open_engine(poisoned_worker.risky(effect), worker=False)
    desk.publish(line(it="risky"))
    before, poison, after = (desk.start("test", {"poison": each}) for each in (False, True, False))
    deaths = 0
    while subprocess.run([sys.executable, poisoned_worker.__file__, db_url, effect]).returncode:
        deaths += 1
        assert deaths <= 4
    assert [desk.get(run.id).status for run in (before, after)] == ["completed"] * 2
    assert desk.get(poison.id).error.message.startswith("4 workers died while running 'it'")
