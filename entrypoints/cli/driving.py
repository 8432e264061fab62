"""Driving the runs that a command has set moving, until they come to rest."""

import math
import time
from collections.abc import Callable

import typer

from ...application.executions import MAX_PAGE
from ...application.views.shapes import Run, RunSummary
from ..library.settings import timeout_seconds
from .output import EXIT_INTERRUPTED
from .session import Moving


def drive(cli: Moving, begin: Callable[[], Run | RunSummary]) -> Run:
    """Give a command, follow its run, and show where that has got to."""
    deadline = deadline_of(cli)
    with cli.engine:
        run_id = begin().id
        interrupted = not follow_all(cli, [run_id], deadline)
        run = cli.engine.get(run_id)
    if not (run.at_rest or run.missing_actions):
        run = cli.engine.get(run_id)  # attempts may have finished while the worker stopped
    cli.output.show_run(run)
    if interrupted:
        raise typer.Exit(EXIT_INTERRUPTED)
    return run


def deadline_of(cli: Moving) -> float:
    seconds = timeout_seconds(cli.timeout)
    return math.inf if seconds is None else time.monotonic() + seconds


def follow_all(cli: Moving, run_ids: list[str], deadline: float) -> bool:
    """False if it was interrupted."""
    for run_id in run_ids if cli.worker else ():
        try:
            _follow_family(cli, run_id, deadline)
        except KeyboardInterrupt:
            note = "Letting attempts finish; Ctrl-C again leaves them in doubt."
            typer.echo(f"{note} To go on later: enactor resume {run_id}", err=True)
            return False
    return True


def _follow_family(cli: Moving, run_id: str, deadline: float) -> None:
    """The run, then the one that its calls began with, then any children that were detached."""
    engine = cli.engine

    def follow(run_id: str) -> Run:
        left = None if deadline == math.inf else max(deadline - time.monotonic(), 0)
        return cli.output.follow(engine, run_id, left, patient=cli.patient)

    run = follow(run_id)
    if run.ancestry:
        run = follow(run.ancestry[0].run)
    followed: set[str] = set()
    while run.children and time.monotonic() < deadline:
        unfinished = {
            each.id
            for status in ("queued", "running", "waiting")
            for each in engine.runs(root=run.id, status=status, limit=MAX_PAGE)
        }
        if unfinished <= followed:
            return
        followed.update(follow(each).id for each in sorted(unfinished - followed))
