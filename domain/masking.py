"""Keeping what would let a reader act as the run out of everything that is shown.

A run needs its callback tokens and cookies, so they are stored, and masked on the way out. A
token is known by its form wherever it is. A cookie is known by its header and, once a node has
copied it elsewhere, as a `name=value` pair that the run has concealed.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from operator import is_
from typing import Any, TypeVar

from .messages import TOKEN_PREFIX
from .values import Json

MASK = "[hidden]"

_T = TypeVar("_T")
_TOKEN = re.compile(rf"{TOKEN_PREFIX}[0-9a-f]{{33,}}")  # one that was cut short too
_PAIR = re.compile(r"""(?<![\w.-])([\w.-]++=)"?([^\s;,&"'<>\\]{8,}+)""")
_NAME = re.compile(r'(?<![\w.-])([\w.-]++=)"?')


@dataclass(slots=True)
class Concealment:
    """The `name=value` pairs that a run has concealed."""

    pairs: dict[str, None] = field(default_factory=dict)
    # Of the values under each name, longest first: a text does not show where a value ends.
    lengths: dict[str, list[int]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.pairs)

    def add(self, pairs: Iterable[str]) -> None:
        for pair in pairs:
            name = pair[: pair.find("=") + 1]
            lengths = {len(pair) - len(name), *self.lengths.get(name, ())}
            self.pairs[pair], self.lengths[name] = None, sorted(lengths, reverse=True)

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each pair in the text, with where its value begins and ends."""
        at = 0 if "=" in text else len(text)  # most texts need no search
        while named := _NAME.search(text, at):
            name, at = named[1], named.end()
            for length in self.lengths.get(name, ()):
                if (pair := name + text[at : at + length]) in self.pairs:
                    yield pair, at, (at := at + len(pair) - len(name))
                    break


def masked(value: _T, concealed: Concealment | None = None) -> _T:
    return Mask(concealed)(value)


def pairs_in(text: str) -> list[str]:
    """Its `name=value` pairs, but for those whose value is too short to be a secret."""
    return [name + value for name, value in _PAIR.findall(text)] if "=" in text else []


def concealed_in(value: object, concealed: Concealment) -> list[str]:
    if not concealed:
        return []
    search = _PairSearch(concealed)
    search(value)
    return list(search.found)


class Rewriter(ABC):
    """Changes each text in JSON values, tuples and dataclasses. What is unchanged is shared."""

    _hides: str | None = None  # the field whose whole value goes

    @abstractmethod
    def _change(self, text: str) -> str: ...

    def __call__(self, value: _T) -> _T:
        rewritten: _T = self._any(value)
        return rewritten

    def _any(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind is str:
            return self._change(value)
        if kind is dict:
            return self._object(value)
        if isinstance(value, list | tuple):
            members = list(map(self._any, value))
            same = all(map(is_, members, value))
            return value if same else getattr(kind, "_make", kind)(members)
        changes = {
            name: new
            for name in _field_names(kind)
            if (old := getattr(value, name)) and (new := self._any(old)) is not old
        }
        return replace(value, **changes) if changes else value

    def _object(self, value: dict[Any, Any]) -> dict[Any, Any]:
        new = {
            self._any(name): MASK if str(name).lower() == self._hides else self._any(member)
            for name, member in value.items()
        }
        same = all(map(is_, new, value)) and all(map(is_, new.values(), value.values()))
        return value if same else new


class Mask(Rewriter):
    _hides = "set-cookie"

    def __init__(self, concealed: Concealment | None) -> None:
        self._concealed = concealed or None

    def copy(self, value: Json) -> Json:
        """Mask and copy an admitted value in one pass."""
        if type(value) is dict:
            return {
                self._change(name): MASK if name.lower() == self._hides else self.copy(member)
                for name, member in value.items()
            }
        if type(value) is list:
            return [self.copy(member) for member in value]
        return self._change(value) if type(value) is str else value

    def _change(self, text: str) -> str:
        if self._concealed and (found := list(self._concealed.find(text))):
            edges = [0, *(edge for _, *span in found for edge in span), len(text)]
            text = MASK.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        return _TOKEN.sub(MASK, text) if TOKEN_PREFIX in text else text


class _PairSearch(Rewriter):
    def __init__(self, concealed: Concealment) -> None:
        self._concealed = concealed
        self.found: dict[str, None] = {}

    def _change(self, text: str) -> str:
        self.found.update((pair, None) for pair, _, _ in self._concealed.find(text))
        return text


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind)) if is_dataclass(kind) else ()
