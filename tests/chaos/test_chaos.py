"""The short form of `make chaos`, and that its checks can fail."""

import re
import subprocess
import sys
from types import SimpleNamespace

from chaos.fleet import ENVIRONMENT
from chaos.verdict import judge
from chaos.witness import Witness


def test_no_effect_happens_twice_and_every_run_completes(postgres_programs, redis_program):
    short = ["--runs", "400", "--kills", "6", "--stalls", "1", "--workers", "3"]
    done = subprocess.run(
        [sys.executable, "-m", "chaos", *short], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "800  effects that the witness performed" in done.stdout
    assert sum(map(int, re.findall(r"(\d+)  probes", done.stdout))), "no fault hit an attempt"


def test_the_witness_repeats_an_effect_and_refuses_only_a_closed_attempt():
    witness = Witness()
    assert witness.find_or_close("key", "first") is None
    receipts = [witness.perform("charge 1", "key", each, 0) for each in ("first", "next", "next")]
    assert receipts == [None, 1, 2]
    assert witness.find_or_close("key", "next") == 2
    assert witness.testify()["receipts"] == {"charge 1": [1, 2]}


def test_the_verdict_names_each_broken_promise():
    def run(name, status):
        output = [{"charge": {"receipt": 1}, "ship": {"receipt": 9}}]
        return SimpleNamespace(id=name, status=status, output=output, error=None, unknown=[])

    runs = {0: run("a", "completed"), 1: None, 2: run("b", "paused")}
    assert judge(runs, ["a", "b", "c"], {"charge 0": [1, 2], "ship 0": [3]}) == {
        "effects that happened twice": ["charge 0"],
        "runs lost": ["order 1"],
        "runs that nobody started": ["c"],
        "runs not completed": ["b is paused: "],
        "results that the witness never gave": ["ship 0"],
    }
