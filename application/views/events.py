"""Drawing stored events as a history or a feed shows them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, NamedTuple

from ...domain.execution.events import Concealed
from ...domain.failures import Failure
from ...domain.masking import Concealment, masked
from ...domain.usage import in_units
from ...domain.values import Json, JsonObject
from ..ports import Entry
from .base import View, instant

_TIMES = ("at", "created_at", "deadline", "again_at", "settles_at", "expires_at")
_OF_NO_USE_TO_READERS = ("concealed", "tokens", "links", "size_bytes", "listens_since", "stamp")


@dataclass(frozen=True, slots=True)
class EventView(View):
    cursor: str  # to go on after this one
    run: str | None
    workflow: str | None  # for an event of a definition
    version: int  # of the commit, in its own stream
    type: str
    data: JsonObject


@dataclass(frozen=True, slots=True)
class EventPage(View):
    events: list[EventView]
    cursor: str
    ended: bool  # the run has finished, and these are the last of its events


class Cursor(NamedTuple):
    kind: str  # "f" in a feed and "h" in a history, which number their commits differently
    commit: int
    read: int = 0  # how many of its events

    def __str__(self) -> str:
        return f"{self.kind}{self.commit}-{self.read}"

    def past(self, entry: Entry) -> "Cursor":
        return Cursor(self.kind, entry.position + 1)


def event_views(entry: Entry, tenant: str, after: Cursor) -> Iterator[EventView]:
    concealed, skip = Concealment(), after.read if entry.position == after.commit else 0
    concealed.add(pair for each in entry.events if type(each) is Concealed for pair in each.pairs)
    shown = [each for each in entry.events if type(each) is not Concealed]
    run = None if "/" in entry.stream else entry.stream
    of_definition, _, workflow = entry.stream.partition(f"definition/{tenant}/")
    for count, happened in enumerate(shown[skip:], start=skip + 1):
        within = Cursor(after.kind, entry.position, count)
        cursor = str(after.past(entry) if count == len(shown) else within)
        data = masked(_plain(happened), concealed)
        if entry.stream.startswith("key/"):
            data["key"] = entry.stream.removeprefix("key/")
        name = None if of_definition else workflow
        yield EventView(cursor, run, name, entry.version, happened.stored_name, data)


def _plain(value: Any) -> Json:
    if isinstance(value, Failure):
        return value.to_dict()
    if is_dataclass(value) or hasattr(value, "_fields"):
        names = getattr(value, "_fields", None) or [field.name for field in fields(value)]
        shown = (name for name in names if name not in _OF_NO_USE_TO_READERS)
        return {name: _field(name, getattr(value, name)) for name in shown}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    if isinstance(value, dict):
        return {str(key): _plain(member) for key, member in value.items()}
    return value


def _field(name: str, value: Any) -> Json:
    if name in _TIMES and value is not None:
        return instant(value).isoformat()
    return in_units(value) if name == "usage" else _plain(value)
