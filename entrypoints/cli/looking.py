"""Commands that look at runs. None starts a worker."""

from typing import Annotated

import typer

from ...domain.execution.state import Status
from .options import App, AsJson, Db, RunId, Target, Tenant
from .output import answering
from .render import table

runs = typer.Typer(help="Look at runs.", no_args_is_help=True)


@runs.command("list")
def list_(
    workflow: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    status: Annotated[Status | None, typer.Option()] = None,
    unknown: Annotated[bool, typer.Option("--unknown", help="Only with unknown outcomes.")] = False,
    before: Annotated[str | None, typer.Option(metavar="RUN", help="The page after this.")] = None,
    limit: int = 50,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    with answering(as_json) as output, Target(db, app, tenant).engine() as engine:
        found = engine.runs(
            workflow=workflow, status=status, unknown=unknown, before=before, limit=limit
        )
        rows = [
            (r.id, r.workflow, r.status, r.unknown_outcomes or None, f"{r.created_at:%F %T}")
            for r in found
        ]
        output.show(
            found, lambda: table(("id", "workflow", "status", "unknown", "started (UTC)"), rows)
        )


@runs.command()
def show(
    run_id: RunId,
    full: Annotated[bool, typer.Option("--full", help="Every input, output and attempt.")] = False,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Show a run, visit by visit."""
    with answering(as_json) as output, Target(db, app, tenant).engine() as engine:
        output.show_run(engine.get(run_id, full=full), detail=True)
