"""The one kind of cache that the engine keeps, bounded so that memory stays flat."""

from collections import OrderedDict
from typing import Generic, TypeVar

from ..domain.limits import MIB

_K = TypeVar("_K")
_V = TypeVar("_V")


class Recent(Generic[_K, _V]):
    """A map that forgets what was used longest ago, but always keeps the newest entry."""

    def __init__(self, most: int, most_bytes: int = 64 * MIB) -> None:
        self._entries: OrderedDict[_K, tuple[_V, int]] = OrderedDict()
        self._most, self._room = most, most_bytes

    def __contains__(self, key: _K) -> bool:
        return key in self._entries

    def get(self, key: _K) -> _V | None:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: _K, value: _V, size_bytes: int = 0) -> None:
        self.take(key)
        self._entries[key] = value, size_bytes
        self._room -= size_bytes
        while len(self._entries) > self._most or (self._room < 0 and len(self._entries) > 1):
            self.take(next(iter(self._entries)))

    def take(self, key: _K) -> _V | None:
        if key not in self._entries:
            return None
        value, size_bytes = self._entries.pop(key)
        self._room += size_bytes
        return value
