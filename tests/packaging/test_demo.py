"""The first command that a new user types."""

import re
import subprocess
from pathlib import Path


def test_make_demo_shows_a_branch_a_retry_and_an_unknown_outcome_being_settled():
    shown = subprocess.check_output(["make", "demo"], cwd=Path(__file__).parents[2], text=True)
    before, after = shown.split("\n2. ")
    assert "1 true, 2 false" in before or "2 false, 1 true" in before
    assert re.search(r"reserve +completed +3 -> 3 +4 ", before)
    assert re.search(r"charge +unknown", before)
    assert re.search(r"charge +completed .*asserted by a person", after)
    assert "3 orders, 3 charges at the bank." in after
