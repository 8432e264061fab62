"""Views as JSON text, in exactly the shape of `View.to_dict()`.

msgspec alone would write a failure's private fields and another format of time, and `to_dict`
takes half as long as a short run does. So each type is asked only once how it is to be written.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any

import msgspec

from ...application.views.shapes import Deferred
from ...domain.failures import Failure
from ...domain.values import Json, JsonObject

_ALREADY_JSON = frozenset({str, int, float, bool, dict, type(None)})


def encode(view: object) -> bytes:
    return msgspec.json.encode(_plain(view))


def _plain(value: object) -> Json:
    kind: type = type(value)
    return value if kind in _ALREADY_JSON else _writer(kind)(value)


@cache
def _writer(kind: type) -> Callable[[Any], Json]:
    if kind is Failure:
        return Failure.to_dict
    if kind is datetime:
        return datetime.isoformat
    if kind in (list, tuple, Deferred):
        return _members
    assert is_dataclass(kind), f"a view cannot hold a {kind.__name__}"
    names = [field.name for field in fields(kind)]

    def write(view: object) -> JsonObject:
        return {
            name: value if type(value := getattr(view, name)) in _ALREADY_JSON else _plain(value)
            for name in names
        }

    return write


def _members(values: Iterable[object]) -> list[Json]:
    return [_plain(value) for value in values]
