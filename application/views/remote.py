"""What an agent is told."""

from dataclasses import dataclass

from ...domain.definition.node_types import Effect
from ...domain.values import Json, JsonObject
from .base import View


@dataclass(frozen=True, slots=True)
class Assignment(View):
    """An attempt to make. Nothing in it is masked: the agent stands where a handler would."""

    id: str
    task: str
    input: Json
    item: JsonObject
    run: str
    tenant: str
    actor: str
    workflow: str
    node: str
    effect: Effect
    attempt: int  # which try this is, from 1
    idempotency_key: str
    attempt_key: str
    lease_seconds: float
    timeout_seconds: float | None


@dataclass(frozen=True, slots=True)
class Pulse(View):
    held: bool  # whether the lease stands. A result that is sent without it is kept as evidence
    cancelled: bool  # the run was cancelled or the node has timed out, so stop if you can
    transcript_characters: int
