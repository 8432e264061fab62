"""What every new execution needs, whether a caller starts it or a parent does."""

from dataclasses import dataclass, replace

from ..domain import limits
from ..domain.commands import Caller, check_identifier
from ..domain.definition.event_patterns import read_patterns
from ..domain.definition.revision import Revision
from ..domain.execution.bindings import ItemBindings, Lineage
from ..domain.execution.events import ExecutionStarted, Subscribed
from ..domain.execution.evolve import begin
from ..domain.execution.kin import Ancestor
from ..domain.execution.state import ROOT_SCOPE, Charter
from ..domain.expressions.templates import compile_template
from ..domain.failures import ItemFailed
from ..domain.items import Item
from ..domain.messages import event_key
from ..domain.refusals import InvalidInput, LimitExceeded
from ..domain.values import JsonObject, admit, kind_of
from .ports import Ports
from .streams import Stream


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
class Opening:
    caller: Caller
    items: list[Item]
    trigger: str | None
    subject: JsonObject | None
    ancestry: tuple[Ancestor, ...] = ()
    reports_to: str | None = None

    async def stream(
        self, ports: Ports, name: str, number: int | None, revision: Revision
    ) -> Stream:
        """A new execution, not yet stored. With no `number`, the graph is a one-off."""
        charter = Charter(
            id=ports.entropy.new_id(),
            tenant=self.caller.tenant,
            actor=self.caller.actor,
            workflow=name,
            revision=number,
            one_off=revision if number is None else None,
            needs=revision.needs,
            trigger=revision.trigger_named(self.trigger),
            subject=self.subject,
            created_at=ports.clock.now(),
            ancestry=self.ancestry,
            reports_to=self.reports_to,
        )
        if revision.correlations:
            keys = _cancel_keys(ExecutionStarted(charter, self.items), revision)
            charter = replace(
                charter, listens_since=await ports.noticeboard.now(), cancel_keys=keys
            )
        stream = Stream.opened_by(ExecutionStarted(charter, self.items))
        if charter.cancel_keys:
            stream.record([Subscribed(list(charter.cancel_keys))])
        return stream


def _cancel_keys(started: ExecutionStarted, revision: Revision) -> tuple[str, ...]:
    keys: dict[str, None] = {}
    for pattern in read_patterns(revision.document.get("cancel_on")):
        template, lineage = compile_template(pattern["match"]), Lineage(begin(started))
        for item in lineage.execution.items:
            try:
                match = template.resolve(ItemBindings(lineage, ROOT_SCOPE, None, item))
                keys[event_key(started.charter.tenant, pattern["event"], match)] = None
            except ItemFailed as error:
                raise InvalidInput(f"`cancel_on` of {started.charter.workflow}: {error}") from None
    return tuple(keys)
