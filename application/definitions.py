"""Use cases: drafting, validating, publishing and reading definitions."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..domain import limits
from ..domain.commands import Caller
from ..domain.definition.aggregate import Definition, decide_publish, decide_save_draft, evolve
from ..domain.definition.parsing import workflow_name
from ..domain.definition.validation import validate
from ..domain.events import Event
from ..domain.values import Json, JsonObject, admit, copy
from .commit import Append, Commit, DefinitionRow
from .core import Core
from .pipeline import Ticket
from .ports import Loaded
from .projections import correlation_rows
from .views.shapes import Draft, Published, WorkflowSummary, instant
from .workflows import definition_stream


def admit_document(written: object) -> JsonObject:
    document: JsonObject = admit(written, "the definition", limits.DEFINITION_BYTES)[0]
    return document


@dataclass(frozen=True, slots=True)
class Publish:
    document: JsonObject

    def content(self) -> Json:
        return ["publish", self.document]

    async def carry_out(self, core: Core, ticket: Ticket) -> Published:
        revision, caller = validate(self.document, core.catalog), ticket.caller
        loaded = await core.workflows.current(caller.tenant, workflow_name(self.document))
        events = decide_publish(loaded.state, revision, caller.actor, core.ports.clock.now())
        result = f"{len(loaded.state.revisions) + len(events)} {len(events)}"
        await _store(core, ticket, loaded, events, result)
        return await self.recall(core, caller, result)

    async def recall(self, core: Core, caller: Caller, result: str) -> Published:
        number, created = map(int, result.split())
        return Published(workflow_name(self.document), number, bool(created))


@dataclass(frozen=True, slots=True)
class SaveDraft:
    document: JsonObject
    expected_version: int | None

    def content(self) -> Json:
        return ["save_draft", self.document, self.expected_version]

    async def carry_out(self, core: Core, ticket: Ticket) -> Draft:
        caller, now = ticket.caller, core.ports.clock.now()
        loaded = await core.workflows.current(caller.tenant, workflow_name(self.document))
        definition = loaded.state
        events = decide_save_draft(
            definition, self.document, self.expected_version, caller.actor, now
        )
        result = str(definition.draft_version + 1)
        await _store(core, ticket, loaded, events, result)
        return await self.recall(core, caller, result)

    async def recall(self, core: Core, caller: Caller, result: str) -> Draft:
        return Draft(workflow_name(self.document), int(result), copy(self.document))


@dataclass(frozen=True, slots=True)
class GetDraft:
    workflow: str

    async def answer(self, core: Core, caller: Caller) -> Draft:
        definition = await core.workflows.existing(caller.tenant, self.workflow)
        return Draft(definition.name, definition.draft_version, copy(definition.draft))


@dataclass(frozen=True, slots=True)
class GetRevision:
    workflow: str
    number: int | None

    async def answer(self, core: Core, caller: Caller) -> JsonObject:
        definition = await core.workflows.existing(caller.tenant, self.workflow)
        document: JsonObject = copy(definition.revision(self.number)[1].document)
        return document


@dataclass(frozen=True, slots=True)
class ListWorkflows:
    async def answer(self, core: Core, caller: Caller) -> list[WorkflowSummary]:
        return [
            WorkflowSummary(row.name, row.revision, row.draft_version, instant(row.updated_at))
            for row in await core.ports.directory.definitions(caller.tenant)
        ]


async def _store(
    core: Core, ticket: Ticket, loaded: Loaded[Definition], events: Sequence[Event], result: str
) -> None:
    commit = Commit((), receipts=ticket.receipts(result))
    if events:
        # The remembered state is shared, so it learns of these events only from the store.
        after = loaded.state.copy()
        for happened in events:
            evolve(after, happened)
        stream, newest = definition_stream(after.tenant, after.name), len(after.revisions) or None
        commit.appends = (Append(stream, loaded.version + 1, events),)
        commit.rows = (
            DefinitionRow(after.tenant, after.name, newest, after.draft_version, after.updated_at),
            *(correlation_rows(after.tenant, after.revisions[-1]) if newest else ()),
        )
    if commit.appends or commit.receipts:
        await core.ports.journal.commit(commit)
