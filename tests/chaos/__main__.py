"""Put workers through faults, and fail unless every effect happened exactly once."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from chaos import app, storm, witness
from chaos.fleet import ENVIRONMENT, Fleet
from chaos.verdict import judge
from enactor import Engine, NotFound
from support import postgres, redis

_GIVE_UP_AFTER_SECONDS = 60  # with no run ending


def options():
    parser = argparse.ArgumentParser(prog="chaos", description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--stalls", type=int, default=12)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="orders faults")
    parser.add_argument(
        "--control", action="store_true", help="retry after a crash, which must fail the check"
    )
    return parser.parse_args()


@contextmanager
def witness_at(path):
    command = [sys.executable, "-m", "chaos.witness", path]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield partial(witness.ask, path)
        finally:
            process.kill()


def all_runs(client):
    runs = []
    while page := client.runs(before=runs[-1].id if runs else None, limit=1_000):
        runs += page
    return runs


def wait_for_calm(client):
    least, since = None, time.monotonic()
    while left := sum(run.finished_at is None for run in all_runs(client)):
        if least is None or left < least:
            least, since = left, time.monotonic()
        if time.monotonic() - since > _GIVE_UP_AFTER_SECONDS:
            return
        time.sleep(0.5)


def find(client, run_id):
    with suppress(NotFound):
        return client.get(run_id)


def trial(chosen, folder, stack):
    """Gives each promise with the cases that break it."""
    enter = stack.enter_context
    programs = postgres.find_programs() or sys.exit(postgres.HOW_TO_INSTALL)
    program = redis.find_program() or sys.exit(redis.HOW_TO_INSTALL)
    database, broker = enter(postgres.PostgresServer(programs)), enter(redis.RedisServer(program))
    ask_witness, url = enter(witness_at(folder / app.WITNESS)), database.new_database()
    name = "control" if chosen.control else "engine"
    client = enter(Engine(url, redis=broker.url, worker=False))
    client.register(*getattr(app, name).registered())
    client.publish(app.WORKFLOW)
    fleet = enter(Fleet(folder, chosen.workers, f"chaos.app:{name}", url, broker.url))

    weather = storm.Storm(client, fleet, database, broker, ask_witness, random.Random(chosen.seed))
    faults = [storm.KILL] * chosen.kills + [storm.STALL] * chosen.stalls
    faults += [storm.FLUSH, storm.REDIS_CRASH, storm.POSTGRES_CRASH]
    acknowledged = weather.blow(chosen.runs, faults)
    wait_for_calm(client)
    complaints = fleet.retire()

    testimony = ask_witness("testify")
    runs = {order: find(client, run_id) for order, run_id in acknowledged.items()}
    tell(weather, runs, Counter(testimony["tally"]))
    stored = [run.id for run in all_runs(client)]
    return judge(runs, stored, testimony["receipts"]) | {"errors in workers": complaints}


def tell(weather, runs, tally):
    for what, count in {
        "runs started": len(runs),
        "runs completed": sum(bool(run) and run.status == "completed" for run in runs.values()),
        **dict(weather.inflicted.most_common()),
        "faults that came right after a worker's effect": weather.hit_at_work,
        "effects that the witness performed": tally["performed"],
        "probes that found the effect": tally["found"],
        "probes that closed the attempt": tally["closed"],
        "closed attempts that came late and were refused": tally["refused"],
    }.items():
        print(f"{count:>8,}  {what}")


def main():
    chosen, began = options(), time.monotonic()
    print(
        f"{chosen.workers} workers, seed {chosen.seed}; lease {app.LEASE_SECONDS:g} s,"
        f" timeout {app.TIMEOUT_SECONDS:g} s, backoff {app.BACKOFF_SECONDS:g} s",
        flush=True,
    )
    folder = Path(tempfile.mkdtemp(prefix="enactor-chaos-"))
    with ExitStack() as stack:
        broken = trial(chosen, folder, stack)
    for promise, cases in broken.items():
        print(f"{len(cases):>8,}  {promise}", *cases[:5], sep="\n            ")
    if any(broken.values()):
        sys.exit(f"FAILED. The workers' log is in {folder}")
    shutil.rmtree(folder)
    print(f"Passed in {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main()
