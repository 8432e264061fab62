"""The one shape of a list, and the parameters that many routes share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from msgspec import Meta

from ...application.executions import MAX_PAGE

_T = TypeVar("_T")

MAX_WAIT_SECONDS = 60

Limit = Annotated[int, Meta(ge=1, le=MAX_PAGE, description="The most that a page may hold.")]
After = Annotated[str, Meta(description="Where the page before this one ended.")]
Seconds = Annotated[float, Meta(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait, at most.")]


@dataclass(frozen=True, slots=True)
class Page(Generic[_T]):
    """Unless `next` is null, pass it as `after` to get more."""

    items: list[_T]
    next: str | None


def whole(items: list[_T]) -> Page[_T]:
    return Page(items, None)


def page(items: list[_T], limit: int, cursor: Callable[[_T], str]) -> Page[_T]:
    """A limit counts cursors, which several items may share."""
    is_full = len(set(map(cursor, items))) >= limit
    return Page(items, cursor(items[-1]) if is_full else None)
