"""The events that runs listen for. A run keeps only a digest of each, so they are noted here."""

from dataclasses import replace
from typing import Any

from ....adapters.nodes.listening import EventParams
from ....adapters.nodes.wait_params import WaitParams
from ....application.nodes.context import ComputeContext
from ....application.nodes.contract import Node
from ....domain.definition.event_patterns import read_patterns
from ....domain.execution.bindings import ItemBindings, Lineage
from ....domain.execution.state import ROOT_SCOPE, Execution
from ....domain.expressions.references import parse_field
from ....domain.expressions.templates import compile_template
from ....domain.messages import event_key
from ....domain.values import Json, JsonObject


class Patterns:
    def __init__(self) -> None:
        self.by_key: dict[str, tuple[str, JsonObject]] = {}  # an event's name, and a payload

    def overhearing(self, wait: Node) -> Node:
        def handle(params: Any, ctx: ComputeContext) -> Any:
            terms = wait.call(params, ctx)
            if isinstance(params, EventParams):
                self._note(ctx.tenant, params.event, params.match)
            for pattern in params.cancel_on if isinstance(params, WaitParams) else ():
                self._note(ctx.tenant, pattern["event"], pattern["match"])
            return terms

        return replace(wait, handler=handle, arity=2)

    def note_what_cancels(self, execution: Execution, document: JsonObject) -> None:
        for pattern in read_patterns(document.get("cancel_on")):
            for item in execution.scopes[ROOT_SCOPE].items:
                bindings = ItemBindings(Lineage(execution), ROOT_SCOPE, None, item)
                match = compile_template(pattern["match"]).resolve(bindings)
                self._note(execution.charter.tenant, pattern["event"], match)

    def _note(self, tenant: str, event: str, match: JsonObject) -> None:
        payload: JsonObject = {}
        for field, value in match.items():
            payload = _with(payload, tuple(parse_field(field).path), value)
        self.by_key[event_key(tenant, event, match)] = event, payload


def _with(holder: Json, path: tuple[str | int, ...], value: Json) -> Json:
    if not path:
        return value
    step = path[0]
    if isinstance(step, str):
        fields = holder or {}
        return fields | {step: _with(fields.get(step), path[1:], value)}
    members = [*(holder or ())]
    members += [None] * (step + 1 - len(members))
    members[step] = _with(members[step], path[1:], value)
    return members
