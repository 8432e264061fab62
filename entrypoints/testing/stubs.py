"""Actions that follow a script."""

from dataclasses import dataclass
from typing import Any

from ...application.nodes.context import ActionContext
from ...application.nodes.replies import ActionInDoubt
from ...domain.values import JsonObject


@dataclass(frozen=True, slots=True)
class StubCall:
    params: Any
    items: list[JsonObject]
    node: str
    attempt: int
    idempotency_key: str


class Stub:
    """Each call takes the next outcome, and the last one repeats."""

    def __init__(self, outcomes: tuple[object, ...]) -> None:
        self._outcomes = outcomes or (None,)
        self.calls: list[StubCall] = []

    @property
    def params(self) -> list[Any]:
        return [call.params for call in self.calls]

    async def handle(self, params: Any, ctx: ActionContext) -> Any:
        outcome = self._outcomes[min(len(self.calls), len(self._outcomes) - 1)]
        self.calls.append(StubCall(params, ctx.items, ctx.node, ctx.attempt, ctx.idempotency_key))
        if isinstance(outcome, type) and issubclass(outcome, Exception):
            raise outcome()
        result = outcome(params) if callable(outcome) else outcome
        if isinstance(result, Exception):
            raise result
        return result


def lost_reply() -> Exception:
    """An outcome for a call that may or may not have had its effect."""
    return ActionInDoubt("the reply was lost", kind="unavailable")


def timed_out() -> Exception:
    return ActionInDoubt("it did not answer in time", kind="timeout")
