"""Keeping what would let a reader act as the run out of everything that is shown.

A run needs its callback tokens and cookies, so they are stored, and masked on the way out. A
token is known by its form wherever it is. A cookie is known by its header and, once a node has
copied it elsewhere, as a `name=value` pair that the run has concealed.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Container
from dataclasses import fields, is_dataclass, replace
from functools import cache
from operator import is_
from typing import Any, TypeVar

from .messages import TOKEN_PREFIX
from .values import Json

MASK = "[hidden]"

_T = TypeVar("_T")
_TOKEN = re.compile(rf"{TOKEN_PREFIX}[0-9a-f]{{33,}}")  # one that was cut short too
_PAIR = re.compile(r"""(?<![\w.-])([\w.-]++=)"?([^\s;,&"'<>\\]{8,}+)""")


def masked(value: _T, concealed: Container[str] = ()) -> _T:
    return Mask(concealed)(value)


def pairs_in(text: str) -> list[str]:
    """Its `name=value` pairs, but for those whose value is too short to be a secret."""
    return [name + value for name, value in _PAIR.findall(text)] if "=" in text else []


def concealed_in(value: object, concealed: Container[str]) -> list[str]:
    if not concealed:
        return []
    search = _PairSearch()
    search(value)
    return [pair for pair in search.found if pair in concealed]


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

    def __init__(self, concealed: Container[str]) -> None:
        self._concealed = concealed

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
        if TOKEN_PREFIX in text:
            text = _TOKEN.sub(MASK, text)
        return _PAIR.sub(self._hide, text) if self._concealed and "=" in text else text

    def _hide(self, pair: re.Match[str]) -> str:
        name, value = pair.groups()
        return pair[0].removesuffix(value) + MASK if name + value in self._concealed else pair[0]


class _PairSearch(Rewriter):
    def __init__(self) -> None:
        self.found: dict[str, None] = {}

    def _change(self, text: str) -> str:
        self.found.update(dict.fromkeys(pairs_in(text)))
        return text


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind)) if is_dataclass(kind) else ()
