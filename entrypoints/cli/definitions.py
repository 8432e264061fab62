"""Commands about definitions."""

import json
from typing import Annotated

import typer

from ...application.views.shapes import Published
from .options import File, Workflow
from .render import table
from .session import Looking, Writing, command

workflows = typer.Typer(help="Published workflows and their drafts.", no_args_is_help=True)


@command
def validate(cli: Looking, file: File) -> None:
    """Check a file, without a database. Exits 0, or 2 with every problem."""
    cli.engine.validate(file)
    cli.output.show({"error": None, "problems": []}, f"{file}: valid")


@command
def publish(cli: Writing, file: File) -> None:
    """Publish a file as its workflow's next revision."""
    _show_published(cli, cli.engine.publish(file, command_id=cli.command_id))


@command
def nodes(cli: Looking) -> None:
    """List the types of node. With --json, their schemas too."""
    found = cli.engine.nodes()
    rows = [
        (d.type, d.version, d.effect or "by params", d.description.split("\n")[0]) for d in found
    ]
    cli.output.show(found, lambda: table(("type", "version", "effect", "what it does"), rows))


@workflows.command("list")
@command
def list_(cli: Looking) -> None:
    """List the workflows."""
    found = cli.engine.definitions.list()
    rows = [(each.workflow, each.revision, f"{each.updated_at:%F %T}") for each in found]
    cli.output.show(found, lambda: table(("workflow", "revision", "changed (UTC)"), rows))


@workflows.command()
@command
def show(
    cli: Looking,
    workflow: Workflow,
    revision: Annotated[int | None, typer.Option(help="Default: the newest.")] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Show the draft instead.")] = False,
) -> None:
    """Print a revision, or the draft, as a JSON definition."""
    saved = cli.engine.definitions.draft(workflow) if draft else None
    document = saved.document if saved else cli.engine.definitions.get(workflow, revision)
    cli.output.show(saved or document, json.dumps(document, indent=2))


@workflows.command()
@command
def save_draft(
    cli: Writing,
    file: File,
    expected_version: Annotated[int | None, typer.Option(help="Refuse any other.")] = None,
) -> None:
    """Save a file as its workflow's draft, even if it is broken."""
    saved = cli.engine.definitions.save_draft(
        file, expected_version=expected_version, command_id=cli.command_id
    )
    cli.output.show(saved, f"{saved.workflow}: saved as draft version {saved.version}")


@workflows.command()
@command
def publish_draft(cli: Writing, workflow: Workflow) -> None:
    """Publish a workflow's draft."""
    _show_published(cli, cli.engine.definitions.publish_draft(workflow, command_id=cli.command_id))


def _show_published(cli: Writing, published: Published) -> None:
    what = "published as" if published.created else "unchanged, still"
    cli.output.show(published, f"{published.workflow}: {what} revision {published.revision}")
