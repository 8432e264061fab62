"""The Waitpoint aggregate: why something is parked, and what ends the wait. It ends once."""

from dataclasses import dataclass
from typing import Literal

from .events import Event, event

# `retry_after` is a retry that the provider asked to delay, which holds back other items too.
WaitKind = Literal["retry", "retry_after"]
Resolution = Literal["elapsed", "closed"]


@event("waitpoint.opened")
class WaitpointOpened(Event):
    waitpoint: int
    visit: int
    unit: int
    kind: WaitKind
    deadline: float
    at: float


@event("waitpoint.resolved")
class WaitpointResolved(Event):
    waitpoint: int
    resolution: Resolution
    at: float


@dataclass(slots=True)
class Waitpoint:
    id: int
    visit: int
    unit: int
    kind: WaitKind
    deadline: float
    resolution: Resolution | None = None

    @classmethod
    def opened_by(cls, opened: WaitpointOpened) -> "Waitpoint":
        return cls(opened.waitpoint, opened.visit, opened.unit, opened.kind, opened.deadline)


def decide_resolve(waitpoint: Waitpoint, resolution: Resolution, at: float) -> list[Event]:
    if waitpoint.resolution is not None:
        return []
    return [WaitpointResolved(waitpoint.id, resolution, at)]


def evolve(waitpoint: Waitpoint, resolved: WaitpointResolved) -> None:
    waitpoint.resolution = resolved.resolution
