"""Use case: starting an execution, of a published workflow or of a one-off graph."""

from dataclasses import dataclass, replace
from functools import partial

from ..domain import limits
from ..domain.commands import Caller, check_identifier
from ..domain.definition.parsing import workflow_name
from ..domain.definition.revision import Revision
from ..domain.definition.validation import validate
from ..domain.execution.events import ExecutionStarted
from ..domain.execution.evolve import begin
from ..domain.execution.state import Charter
from ..domain.items import Item
from ..domain.refusals import InvalidInput, LimitExceeded, NotFound, Refusal
from ..domain.values import Json, JsonObject, admit, kind_of
from .commit import DuplicateCommand, Guard
from .core import Core
from .definitions import existing
from .executions import GetRun
from .pipeline import Ticket
from .ports import HostTransaction
from .streams import Stream
from .views.run import run_view
from .views.shapes import Run
from .workflows import definition_stream


def admit_input(written: object) -> list[Item]:
    """An object is one item, a list is an item each, and no input is one empty item."""
    several = isinstance(written, list | tuple)
    members = written if isinstance(written, list | tuple) else [{} if written is None else written]
    if len(members) > limits.ITEMS_PER_VISIT:
        limit = limits.ITEMS_PER_VISIT
        raise LimitExceeded(f"the input has {len(members):,} items, over the limit of {limit:,}")
    items, room = [], limits.ANSWER_BYTES
    for index, member in enumerate(members, start=1):
        name = f"item {index} of the input" if several else "the input"
        data, size = admit(member, name)
        if not isinstance(data, dict):
            raise InvalidInput(f"{name} is {kind_of(data)}, but an item is an object")
        if (room := room - size) < 0:
            limit_text = limits.in_mib(limits.ANSWER_BYTES)
            raise LimitExceeded(f"the input is over the limit of {limit_text}")
        items.append(Item(data, size))
    return items


def admit_subject(written: object) -> JsonObject | None:
    if written is None:
        return None
    subject: JsonObject = admit(written, "the subject")[0]
    if not isinstance(subject, dict) or type(subject.get("id")) not in (str, int):
        raise InvalidInput("a subject is an object with a `type`, an `id` and any other fields")
    check_identifier(subject.get("type"), "a subject's type")
    check_identifier(str(subject["id"]), "a subject's id")
    return subject


@dataclass(slots=True)
class Start:
    workflow: str | JsonObject  # a published name, or a graph to run without publishing it
    items: list[Item]
    revision: int | None
    trigger: str | None
    subject: JsonObject | None
    host: HostTransaction | None
    brief: bool

    def content(self) -> Json:
        data = [item.data for item in self.items]
        return ["start", self.workflow, data, self.revision, self.trigger, self.subject]

    async def carry_out(self, core: Core, ticket: Ticket) -> Run:
        started, guards = await self._decide(core, ticket)
        stream, run_id = Stream.opened_by(started), started.charter.id
        if self.host is None:
            stream.guards = guards
            core.adopt(run_id)
            view = partial(run_view, brief=self.brief)
            return await core.runners.open(stream, ticket.receipts(run_id), view)
        try:
            await self.host.add(stream.take_commit(None, ticket.receipts(run_id)))
        except DuplicateCommand as duplicate:
            assert duplicate.receipt is not None, "a host's transaction reads the first receipt"
            run_id = duplicate.receipt.result_for(ticket.fingerprint)
            try:
                return await self.recall(core, ticket.caller, run_id)
            except NotFound:  # the first start is in this same transaction, not yet committed
                started = replace(started, charter=replace(started.charter, id=run_id))
        return run_view(begin(started))

    async def recall(self, core: Core, caller: Caller, result: str) -> Run:
        return await GetRun(result).answer(core, caller)

    async def _decide(
        self, core: Core, ticket: Ticket
    ) -> tuple[ExecutionStarted, tuple[Guard, ...]]:
        caller, name = ticket.caller, self.workflow
        if not isinstance(name, str):
            one_off = validate(name, core.catalog)
            return self._started(core, caller, workflow_name(name), None, one_off), ()
        # Trust what is remembered, and let the commit check that nothing was published since.
        known = core.workflows.remembered(caller.tenant, name)
        if known and not ticket.conflicts and self.host is None:
            try:
                started = self._started(core, caller, name, *known.state.revision(self.revision))
            except Refusal:
                pass  # a newer revision may not refuse
            else:
                return started, (Guard(definition_stream(caller.tenant, name), known.version),)
        definition = (await existing(core, caller, name)).state
        return self._started(core, caller, name, *definition.revision(self.revision)), ()

    def _started(
        self, core: Core, caller: Caller, name: str, number: int | None, revision: Revision
    ) -> ExecutionStarted:
        charter = Charter(
            id=core.ports.entropy.new_id(),
            tenant=caller.tenant,
            actor=caller.actor,
            workflow=name,
            revision=number,
            one_off=revision if number is None else None,
            needs=revision.needs,
            trigger=revision.trigger_named(self.trigger),
            subject=self.subject,
            created_at=core.ports.clock.now(),
        )
        return ExecutionStarted(charter, self.items)
