"""What a handler can see of the execution that called it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...domain.execution.state import Charter
from ...domain.expressions.conditions import Condition
from ...domain.expressions.references import Bindings
from ...domain.expressions.templates import Template
from ...domain.items import MAIN, Item, Origin, Verdict
from ...domain.values import Json, JsonObject, copy


class Input(NamedTuple):
    position: int
    number: int
    item: Item


class NodeContext:
    """Items are handed out as copies: a handler cannot change what was recorded."""

    __slots__ = ("_charter", "_current", "_inputs", "node")

    def __init__(self, charter: Charter, node: str, inputs: Sequence[Input]) -> None:
        self._charter, self._inputs, self._current = charter, inputs, 0
        self.node = node

    @property
    def execution_id(self) -> str:
        return self._charter.id

    @property
    def workflow(self) -> str:
        return self._charter.workflow

    @property
    def tenant(self) -> str:
        return self._charter.tenant

    @property
    def actor(self) -> str:
        return self._charter.actor

    @property
    def item(self) -> JsonObject:
        data: JsonObject = copy(self._inputs[self._current].item.data)
        return data

    @property
    def items(self) -> list[JsonObject]:
        """All the items of a batch, in the order of its params."""
        return [copy(each.item.data) for each in self._inputs]

    @property
    def origin(self) -> Origin | None:
        return self._inputs[self._current].item.origin


class ActionContext(NodeContext):
    __slots__ = ("_connection", "attempt", "cancelled", "idempotency_key", "timeout_seconds")

    def __init__(
        self,
        charter: Charter,
        node: str,
        inputs: Sequence[Input],
        idempotency_key: str,
        attempt: int,
        timeout_seconds: float | None,
    ) -> None:
        super().__init__(charter, node, inputs)
        self.idempotency_key = idempotency_key
        self.attempt = attempt
        self.timeout_seconds = timeout_seconds
        self.cancelled = False  # set when nobody waits for the result any more
        self._connection: Any = None

    @property
    def connection(self) -> Any:
        """A SQLAlchemy `Connection`, or for an `async def` handler an `AsyncConnection`."""
        if self._connection is None:
            raise AttributeError('only an action with effect="transactional" has a connection')
        return self._connection

    def join(self, connection: Any) -> None:
        self._connection = connection


class ComputeContext(NodeContext):
    __slots__ = ("_bindings", "_ports", "chance", "conditions", "verdicts")

    def __init__(
        self,
        charter: Charter,
        node: str,
        inputs: Sequence[Input],
        ports: list[tuple[str, int]] | None,
        bindings: Callable[[int], Bindings],
        chance: Callable[[], float],
    ) -> None:
        super().__init__(charter, node, inputs)
        self._ports, self._bindings = ports, bindings
        self.chance = chance  # from 0 up to 1; what the node does with it is recorded
        self.conditions: dict[Condition, int] = {}
        self.verdicts: list[Verdict] = []

    def turn_to(self, index: int) -> None:
        self._current = index

    def input_names(self) -> list[str]:
        """For each item of a batch, the named input that it came in by."""
        if self._ports is None:
            return [MAIN] * len(self._inputs)
        names = [name for name, count in self._ports for _ in range(count)]
        return [names[each.position] for each in self._inputs]

    def resolve(self, template: Template, index: int | None = None) -> Json:
        """A template's value for the current item, or for that item of a batch."""
        number = self._inputs[self._current if index is None else index].number
        return template.resolve(self._bindings(number))

    def judge(self, condition: Condition) -> bool:
        """Evaluate a condition for the current item, and record which predicates held."""
        current = self._inputs[self._current]
        held, predicates = condition.judge(self._bindings(current.number))
        index = self.conditions.setdefault(condition, len(self.conditions))
        self.verdicts.append(Verdict(current.position, index, held, predicates))
        return held
