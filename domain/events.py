"""How an event is declared: a frozen dataclass with a stored name that outlives the class's."""

from collections.abc import Callable
from typing import ClassVar, TypeVar, dataclass_transform

from .frozen import frozen


class Event:
    __slots__ = ()
    stored_name: ClassVar[str]
    stored_version: ClassVar[int]


EVENT_TYPES: dict[tuple[str, int], type[Event]] = {}

_E = TypeVar("_E", bound=Event)


@dataclass_transform(frozen_default=True)
def event(name: str, version: int = 1) -> Callable[[type[_E]], type[_E]]:
    def declare(cls: type[_E]) -> type[_E]:
        cls.stored_name, cls.stored_version = name, version
        EVENT_TYPES[name, version] = declared = frozen(cls)
        return declared

    return declare
