"""What both faces of the engine do alike, with no waiting: nodes, validation and identity."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar, Unpack

from ...adapters.documents.files import DefinitionFile
from ...application.definitions import admit_document
from ...application.nodes.contract import Descriptor, Handler, Node
from ...application.nodes.declare import ActionOptions, action, callback
from ...application.ports import Clock
from ...domain.commands import Caller
from ...domain.definition.validation import validate
from ...domain.values import JsonObject
from .settings import Options, Settings, read_settings

if TYPE_CHECKING:
    from .wiring import Assembly

Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

_H = TypeVar("_H", bound=Handler)


@contextmanager
def reading(source: Source) -> Iterator[JsonObject]:
    """A definition's document. What is refused inside the block gets its file and line."""
    if isinstance(source, str | os.PathLike):
        file = DefinitionFile(Path(source))
        with file.locating_problems():
            yield admit_document(file.document)
    else:
        yield admit_document(source)


class EngineBase:
    _assembly: "Assembly"
    _caller: Caller
    _clock: Clock | None = None  # the system's

    def __init__(self, url: str | None = None, **options: Unpack[Options]) -> None:
        from .wiring import Assembly  # SQLAlchemy loads with the first engine, not the package

        settings = read_settings(url, options)
        self._caller = Caller(settings.tenant, settings.actor)
        self._assembly = Assembly(settings, self._clock)

    @property
    def settings(self) -> Settings:
        return self._assembly.settings

    def action(self, name: str, **options: Unpack[ActionOptions]) -> Callable[[_H], _H]:
        """Register a function as an action. Its effect class is `once` unless it says otherwise."""
        declare = action(name, **options)

        def register(handler: _H) -> _H:
            self.register(declare(handler))
            return handler

        return register

    def on_unknown(self, hook: _H) -> _H:
        """Have a function called, at least once, with each outcome that a person must settle."""
        self._assembly.core.catalog.hooks["unknown"].append(callback("a hook", hook))
        return hook

    def on_contradiction(self, hook: _H) -> _H:
        """Likewise for each outcome that was settled, and that evidence then went against."""
        self._assembly.core.catalog.hooks["contradiction"].append(callback("a hook", hook))
        return hook

    def take_after(self, other: "EngineBase") -> None:
        """Add the nodes and hooks that another engine was given."""
        self.register(*other.registered())
        for name, hooks in other._assembly.core.catalog.hooks.items():
            self._assembly.core.catalog.hooks[name] += hooks

    def register(self, *nodes: Node) -> None:
        """Add nodes that were declared with `action`, `compute` or `trigger`."""
        for node in nodes:
            self._assembly.core.catalog.add(node)

    def registered(self) -> list[Node]:
        """The nodes that were added to the built-in ones."""
        builtin = {id(node) for node in self._assembly.builtin}
        return [node for node in self._assembly.core.catalog if id(node) not in builtin]

    def nodes(self) -> list[Descriptor]:
        """Describe every type of node that this engine has."""
        return [node.describe() for node in self._assembly.core.catalog]

    def validate(self, source: Source) -> None:
        """Raise `InvalidDefinition`, with every problem, if this could not be published."""
        with reading(source) as document:
            validate(document, self._assembly.core.catalog)

    def acting_as(
        self,
        *,
        tenant: str | None = None,
        actor: str | None = None,
        roles: Iterable[str] | None = None,
    ) -> Self:
        """The same engine, with requests made for another tenant or in another's name."""
        other, caller = copy.copy(self), self._caller
        if roles is None:  # one person's roles never pass to another
            roles = caller.roles if tenant is None and actor is None else ()
        other._caller = Caller(
            caller.tenant if tenant is None else tenant,
            caller.actor if actor is None else actor,
            tuple(roles)
            if isinstance(roles, Iterable) and not isinstance(roles, str)
            else (roles,),
        )
        return other
