"""Commands about definitions. None starts a worker."""

import json
from typing import Annotated

import typer

from ...application.views.shapes import Published
from .options import Actor, App, AsJson, CommandId, Db, File, Target, Tenant, Workflow
from .output import Output, answering
from .render import table

workflows = typer.Typer(help="Published workflows and their drafts.", no_args_is_help=True)


def validate(file: File, db: Db = None, app: App = None, as_json: AsJson = False) -> None:
    """Check a file, without a database. Exits 0, or 2 with every problem."""
    with answering(as_json) as output, Target(db, app).engine() as engine:
        engine.validate(file)
        output.show({"error": None, "problems": []}, f"{file}: valid")


def publish(
    file: File,
    command_id: CommandId = None,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    actor: Actor = None,
    as_json: AsJson = False,
) -> None:
    """Publish a file as its workflow's next revision."""
    with answering(as_json) as output, Target(db, app, tenant, actor).engine() as engine:
        _show_published(output, engine.publish(file, command_id=command_id))


def nodes(app: App = None, as_json: AsJson = False) -> None:
    """List the types of node. With --json, their schemas too."""
    with answering(as_json) as output, Target(None, app).engine() as engine:
        found = engine.nodes()
        rows = [
            (d.type, d.version, d.effect or "by params", d.description.split("\n")[0])
            for d in found
        ]
        output.show(found, lambda: table(("type", "version", "effect", "what it does"), rows))


@workflows.command("list")
def list_(db: Db = None, app: App = None, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """List the workflows."""
    with answering(as_json) as output, Target(db, app, tenant).engine() as engine:
        found = engine.definitions.list()
        rows = [(each.workflow, each.revision, f"{each.updated_at:%F %T}") for each in found]
        output.show(found, lambda: table(("workflow", "revision", "changed (UTC)"), rows))


@workflows.command()
def show(
    workflow: Workflow,
    revision: Annotated[int | None, typer.Option(help="Default: the newest.")] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Show the draft instead.")] = False,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Print a revision, or the draft, as a JSON definition."""
    with answering(as_json) as output, Target(db, app, tenant).engine() as engine:
        saved = engine.definitions.draft(workflow) if draft else None
        document = saved.document if saved else engine.definitions.get(workflow, revision)
        output.show(saved or document, json.dumps(document, indent=2))


@workflows.command()
def save_draft(
    file: File,
    expected_version: Annotated[int | None, typer.Option(help="Refuse any other.")] = None,
    command_id: CommandId = None,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    actor: Actor = None,
    as_json: AsJson = False,
) -> None:
    """Save a file as its workflow's draft, even if it is broken."""
    with answering(as_json) as output, Target(db, app, tenant, actor).engine() as engine:
        saved = engine.definitions.save_draft(
            file, expected_version=expected_version, command_id=command_id
        )
        output.show(saved, f"{saved.workflow}: saved as draft version {saved.version}")


@workflows.command()
def publish_draft(
    workflow: Workflow,
    command_id: CommandId = None,
    db: Db = None,
    app: App = None,
    tenant: Tenant = None,
    actor: Actor = None,
    as_json: AsJson = False,
) -> None:
    """Publish a workflow's draft."""
    with answering(as_json) as output, Target(db, app, tenant, actor).engine() as engine:
        _show_published(output, engine.definitions.publish_draft(workflow, command_id=command_id))


def _show_published(output: Output, published: Published) -> None:
    what = "published as" if published.created else "unchanged, still"
    output.show(published, f"{published.workflow}: {what} revision {published.revision}")
