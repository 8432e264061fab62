"""What all views are made of, and how they become JSON."""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar, overload

from ...domain.failures import Failure
from ...domain.values import Json, JsonObject

_T = TypeVar("_T")
_ALREADY_JSON = frozenset({str, int, float, bool, dict, type(None)})


class View:
    __slots__ = ()

    def to_dict(self) -> JsonObject:
        """The same as JSON values, with times in ISO 8601."""
        result: JsonObject = as_json(self)
        return result


def as_json(value: object) -> Json:
    kind: type = type(value)
    return value if kind in _ALREADY_JSON else _writer(kind)(value)


@cache
def _writer(kind: type) -> Callable[[Any], Json]:
    """Each type is asked only once how it is to be written, or a view would cost half a run."""
    if kind is Failure:
        return Failure.to_dict
    if kind is datetime:
        return datetime.isoformat
    if kind in (list, tuple, Deferred):
        return lambda members: [as_json(each) for each in members]
    assert is_dataclass(kind), f"a view cannot hold a {kind.__name__}"
    names = [field.name for field in fields(kind)]
    return lambda view: {
        name: value if type(value := getattr(view, name)) in _ALREADY_JSON else as_json(value)
        for name in names
    }


def instant(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


class Deferred(Sequence[_T]):
    """A list that is built when first read, since most callers look only at status and output."""

    def __init__(self, build: Callable[[], list[_T]]) -> None:
        self._content: Callable[[], list[_T]] | list[_T] = build

    def _list(self) -> list[_T]:
        if callable(self._content):
            self._content = self._content()
        return self._content

    @overload
    def __getitem__(self, index: int) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> list[_T]: ...
    def __getitem__(self, index: int | slice) -> _T | list[_T]:
        return self._list()[index]

    def __len__(self) -> int:
        return len(self._list())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Deferred) and self._list() == list(other)

    def __repr__(self) -> str:
        return repr(self._list())

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._list(),)
