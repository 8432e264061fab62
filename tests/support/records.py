"""Rows, events and commits for the storage tests. When one gains a field, add it here."""

from enactor.application.commit import Append, Commit, DefinitionRow, RunRow
from enactor.application.ports import Appetite
from enactor.application.runner.turns import Turns
from enactor.domain.commands import Receipt
from enactor.domain.execution.events import ExecutionClaimed, ExecutionStarted
from enactor.domain.execution.state import Charter
from enactor.domain.items import Item


def started(stream, *data):
    charter = Charter(
        id=stream,
        tenant="default",
        actor="default",
        workflow="test",
        revision=1,
        one_off=None,
        needs=["trigger.manual"],
        trigger="start",
        subject=None,
        created_at=1.0,
    )
    return ExecutionStarted(charter, [Item(each, 1) for each in data or [{}]])


def claimed(worker):
    return ExecutionClaimed(worker)


def run_row(run_id, **changes):
    row = RunRow(
        id=run_id,
        tenant="default",
        workflow="test",
        revision=1,
        parent=None,
        root=None,
        needs="trigger.manual",
        queue="default",
        priority=0,
        contradicted=0,
        created_at=1.0,
        finished_at=None,
        status="queued",
        unknown=0,
        at_rest=False,
        due_at=1.0,
        owner=None,
        knocked=False,
    )
    return row._replace(**changes)


def definition_row(name, **changes):
    row = DefinitionRow(
        "default", name, 1, draft_version=1, gate="off", archived=False, updated_at=1.0
    )
    return row._replace(**changes)


def receipt(command_id, result="result", tenant="default"):
    return Receipt(tenant, command_id, "fingerprint", result)


def appetite(room=10, lacking=(), only=None, busy=False, queues=()):
    return Appetite(room, lacking, only, busy, queues, Turns().share)


def opening(stream, *data, **parts):
    """The first commit of a run, with its row."""
    return Commit(
        [Append("default", stream, 1, [started(stream, *data)])], [run_row(stream)], **parts
    )


def claiming(stream, version, worker, snapshot=None, **parts):
    return Commit([Append("default", stream, version, [claimed(worker)], snapshot)], **parts)


def only_rows(*rows):
    return Commit([], rows)
