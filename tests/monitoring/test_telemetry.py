import json
import logging
import os
import subprocess
import sys
from pathlib import Path

from support.graphs import line

HERE = Path(__file__).parent


def test_attempts_join_the_trace_of_their_start_and_are_measured(sqlite_url):
    env = os.environ | {"PYTHONPATH": str(HERE.parent)}
    printed = subprocess.check_output(
        [sys.executable, HERE / "traced_host.py", sqlite_url], env=env
    )
    seen = json.loads(printed)
    assert seen["parents"] == {
        "workflows.publish": None,
        "checkout": None,
        "runs.start": "checkout",
        "charge": "runs.start",
        "provider": "charge",
        "ship": "runs.start",
    }
    ship = seen["spans"]["ship"]["attributes"]
    assert (ship["enactor.run"], ship["error.type"]) == (seen["run"], "rejected")
    assert b"Private Street" not in printed
    metrics = seen["metrics"]
    assert [(each["enactor.outcome"], n) for each, n in metrics["enactor.attempt.duration"]] == [
        ("succeeded", 1),
        ("failed", 1),
    ]
    totals = [
        metrics[f"enactor.{name}"][0][1] for name in ("runs.started", "run.duration", "usage")
    ]
    assert totals == [1, 1, 0.5]


def test_log_records_carry_ids(lone_engine, caplog):
    for name in ("enactor.actions", "enactor.runs"):
        caplog.set_level(logging.INFO, name)

    @lone_engine.action("charge")
    def charge(_, ctx):
        ctx.log.info("charging")
        raise OSError

    run = lone_engine.acting_as(tenant="acme").run(line(pay="charge"))
    said = [(r.levelname, r.run_id, r.tenant, r.workflow, r.node) for r in caplog.records]
    assert said == [(level, run.id, "acme", "test", "pay") for level in ("INFO", "INFO", "WARNING")]
