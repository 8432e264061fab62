"""Commands that set a run moving, and drive that run alone until it comes to rest."""

from collections.abc import Callable
from typing import Annotated

import typer

from ...application.starting import admit_subject
from ...application.views.shapes import Run
from ...domain.execution.visit import Ruling
from ...domain.refusals import InvalidInput
from ..library.async_engine import timeout_seconds
from ..library.base import reading
from ..library.engine import Engine
from .options import (
    Actor,
    App,
    AsJson,
    CommandId,
    Db,
    File,
    RunId,
    Target,
    Tenant,
    Timeout,
    Workflow,
    given_items,
    given_value,
)
from .output import EXIT_BY_STATUS, EXIT_INTERRUPTED, EXIT_PARKED, Output, answering

Input = Annotated[
    str | None,
    typer.Option("--input", metavar="JSON_OR_PATH", help="JSON or JSON Lines; - for stdin."),
]
Trigger = Annotated[str | None, typer.Option(metavar="NODE", help="Where there are several.")]
Subject = Annotated[str | None, typer.Option(metavar="JSON", help="What the run is about.")]
Detach = Annotated[bool, typer.Option("--detach", help="Leave the run to the workers.")]


def run(
    file: File,
    input_: Input = None,
    trigger: Trigger = None,
    subject: Subject = None,
    timeout: Timeout = None,
    command_id: CommandId = None,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    actor: Actor = None,
    as_json: AsJson = False,
) -> None:
    """Run a file once, without publishing it. Exits 0 completed, 1 failed, 2 refused, 3 parked."""
    with answering(as_json) as output, Target(db, app, tenant, actor).engine("own") as engine:
        # Before the database is opened, so that bad input leaves no trace at all.
        with reading(file) as document:  # once, since it may be a pipe
            engine.validate(document)
        items, about = given_items(input_), admit_subject(given_value(subject, "--subject"))
        ended = _drive(
            engine,
            output,
            timeout,
            lambda: engine.start(
                document, items, command_id=command_id, trigger=trigger, subject=about
            ),
        )
    raise typer.Exit(EXIT_BY_STATUS.get(ended.status, EXIT_PARKED))


def start(
    workflow: Workflow,
    input_: Input = None,
    revision: Annotated[int | None, typer.Option(help="Default: the newest.")] = None,
    trigger: Trigger = None,
    subject: Subject = None,
    detach: Detach = False,
    timeout: Timeout = None,
    command_id: CommandId = None,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    actor: Actor = None,
    as_json: AsJson = False,
) -> None:
    """Run a published workflow. Exits as `run` does, or with --detach 0."""
    target = Target(db, app, tenant, actor)
    with answering(as_json) as output, target.engine(False if detach else "own") as engine:
        items, about = given_items(input_), given_value(subject, "--subject")
        ended = _drive(
            engine,
            output,
            timeout,
            lambda: engine.start(
                workflow,
                items,
                command_id=command_id,
                revision=revision,
                trigger=trigger,
                subject=about,
            ),
        )
    raise typer.Exit(0 if detach else EXIT_BY_STATUS.get(ended.status, EXIT_PARKED))


def resume(
    run_id: RunId,
    failed: Annotated[Ruling, typer.Option(help="For the items that paused it.")] = "retry",
    detach: Detach = False,
    timeout: Timeout = None,
    command_id: CommandId = None,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    actor: Actor = None,
    as_json: AsJson = False,
) -> None:
    """Go on with a run that is paused or was interrupted. Exits as `start` does."""
    target = Target(db, app, tenant, actor)
    with answering(as_json) as output, target.engine(False if detach else "own") as engine:

        def go_on() -> Run:
            found = engine.get(run_id)
            interrupted = not found.at_rest and found.status != "paused"
            return (
                found
                if interrupted
                else engine.resume(run_id, failed=failed, command_id=command_id)
            )

        ended = _drive(engine, output, timeout, go_on)
    raise typer.Exit(0 if detach else EXIT_BY_STATUS.get(ended.status, EXIT_PARKED))


def reconcile(
    run_id: RunId,
    reason: Annotated[str, typer.Option(help="How you know.")],
    happened: Annotated[bool | None, typer.Option("--happened/--did-not-happen")] = None,
    attempt: Annotated[int | None, typer.Option(help="Where several are unknown.")] = None,
    result: Annotated[
        str | None, typer.Option(metavar="JSON_OR_PATH", help="What it gave.")
    ] = None,
    on: Annotated[str | None, typer.Option("--output", help="The output that it earned.")] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try again, instead of failing.")] = False,
    detach: Detach = False,
    timeout: Timeout = None,
    command_id: CommandId = None,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    actor: Actor = None,
    as_json: AsJson = False,
) -> None:
    """Settle an unknown outcome, and go on with the run. Exits 0 once it is recorded."""
    target = Target(db, app, tenant, actor)
    with answering(as_json) as output, target.engine(False if detach else "own") as engine:
        if happened is None:
            raise InvalidInput("say what you found: --happened or --did-not-happen")
        given = given_value(result, "--result")
        _drive(
            engine,
            output,
            timeout,
            lambda: engine.reconcile(
                run_id,
                happened=happened,
                reason=reason,
                attempt=attempt,
                result=given,
                output=on,
                then="retry" if retry else None,
                command_id=command_id,
            ),
        )


def _drive(engine: Engine, output: Output, timeout: str | None, begin: Callable[[], Run]) -> Run:
    seconds, interrupted = timeout_seconds(timeout), False
    with engine:
        latest = begin()
        try:
            if engine.settings.worker:
                latest = output.follow(engine, latest, seconds)
        except KeyboardInterrupt:
            interrupted = True
            note = "Letting attempts finish; Ctrl-C again leaves them in doubt."
            typer.echo(f"{note} To go on later: enactor resume {latest.id}", err=True)
    if not latest.at_rest and engine.settings.worker and not latest.missing_actions:
        latest = engine.get(latest.id)  # attempts may have finished while the worker stopped
    output.show_run(latest)
    if interrupted:
        raise typer.Exit(EXIT_INTERRUPTED)
    return latest
