"""A glimpse of a node's output that stays small however large the output is."""

import json
from collections.abc import Container, Sequence

from ...domain.items import Item
from ...domain.masking import masked
from ...domain.values import Json, JsonObject, copy

SAMPLE_ITEMS = 3
SAMPLE_BYTES = 8_000
_PREVIEW_CHARACTERS = 200


def sample_of(items: Sequence[Item], concealed: Container[str]) -> tuple[list[JsonObject], bool]:
    """The sample, and whether anything was left out of it."""
    sample: list[JsonObject] = []
    room = SAMPLE_BYTES
    for item in items[:SAMPLE_ITEMS]:
        room -= item.size_bytes if item.size_bytes > 4 * room else _size(item.data)
        if room < 0:
            return sample or [_abridged(masked(item.data, concealed))], True  # before it is cut
        sample.append(copy(item.data))
    return sample, len(items) > SAMPLE_ITEMS


def _abridged(data: JsonObject) -> JsonObject:
    """As many of the first fields as fit, with each large value cut to the start of its text."""
    abridged, room = {}, SAMPLE_BYTES
    for name, value in data.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        shown = text[:_PREVIEW_CHARACTERS] + "…" if len(text) > _PREVIEW_CHARACTERS else copy(value)
        room -= _size({name: shown})
        if room < 0:
            break
        abridged[name] = shown
    return abridged


def _size(value: Json) -> int:
    return len(json.dumps(value)) + 2
