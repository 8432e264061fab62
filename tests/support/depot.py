"""An app for worker processes. Its actions note each call in the current folder."""

import os
import time
from pathlib import Path

from enactor import AsyncEngine

engine = AsyncEngine()


def calls():
    """(node, process id) for each call so far."""
    lines = Path("calls").read_text().splitlines() if Path("calls").exists() else []
    return [(node, int(pid)) for node, pid in map(str.split, lines)]


def release():
    Path("released").touch()


@engine.action("depot.note")
def note(params, ctx):
    with Path("calls").open("a") as file:
        print(ctx.node, os.getpid(), file=file)
    return {"by": os.getpid()}


@engine.action("depot.hold")
@engine.action("depot.hold_safely", effect="idempotent")
def hold(params, ctx):
    result = note(params, ctx)
    while not Path("released").exists():
        time.sleep(0.01)
    return result
