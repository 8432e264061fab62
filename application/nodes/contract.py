"""A type of node: its handler, and all that is declared about it."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...domain.definition.node_types import Effect, Traits
from ...domain.expressions.templates import Joiner
from ...domain.items import MAIN
from ...domain.refusals import Problem
from ...domain.values import JsonObject, copy
from .schemas import ParamsSchema, ResultSchema

Handler = Callable[..., Any]
# The names of inputs or outputs, or a function that finds them in the params.
Names = Sequence[str] | Callable[[Any], Sequence[str]]


@dataclass(frozen=True, slots=True)
class Descriptor:
    """What a palette, a form or a reference page needs to know about a type of node.

    The effect, inputs and outputs are None where they depend on the params.
    """

    type: str
    version: int
    category: str
    description: str
    shape: str
    effect: Effect | None
    batch: bool
    inputs: list[str] | None
    outputs: list[str] | None
    params: JsonObject
    defaults: JsonObject
    result: JsonObject | None
    fields: list[str]


@dataclass(frozen=True, slots=True)
class Node:
    """Made by the `action`, `compute` and `trigger` decorators; added with `engine.register`."""

    name: str
    version: int
    category: str
    traits: Traits
    handler: Handler
    arity: int
    is_async: bool
    params: ParamsSchema
    result: ResultSchema
    declared_outputs: Names
    declared_inputs: Names = (MAIN,)
    effect: Effect | Callable[[Any], Effect] = "pure"
    resolves_params: bool = True
    joiners: Mapping[str, Joiner] = field(default_factory=dict)

    def problems(self, params: JsonObject) -> Iterator[Problem]:
        return self.params.problems(params, resolved_later=self.resolves_params)

    def inputs(self, params: JsonObject) -> tuple[str, ...]:
        return self._names(self.declared_inputs, params)

    def outputs(self, params: JsonObject) -> tuple[str, ...]:
        return self._names(self.declared_outputs, params)

    def _names(self, names: Names, params: JsonObject) -> tuple[str, ...]:
        return tuple(names(self.params.read(copy(params))) if callable(names) else names)

    def call(self, params: object, context: object) -> Any:
        return self.handler(*(params, context)[: self.arity])

    def describe(self) -> Descriptor:
        params, result = copy(self.params.json_schema), self.result.json_schema()
        properties = params.get("properties", {})
        return Descriptor(
            type=self.name,
            version=self.version,
            category=self.category,
            description=inspect.getdoc(self.handler) or "",
            shape=self.traits.shape,
            effect=None if callable(self.effect) else self.effect,
            batch=self.traits.batch,
            inputs=None if callable(self.declared_inputs) else list(self.declared_inputs),
            outputs=None if callable(self.declared_outputs) else list(self.declared_outputs),
            params=params,
            defaults={
                name: each["default"] for name, each in properties.items() if "default" in each
            },
            result=result,
            fields=list(result.get("properties", ())) if result else [],
        )
