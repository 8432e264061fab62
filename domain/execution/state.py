"""An execution as its events have left it.

The state changes in place, and carries its own indexes of what is ready, so that a step costs
the same however many came before. Only `evolve` writes to it. Dicts of None are ordered sets.
"""

from dataclasses import dataclass, field
from typing import Literal

from ..attempt import Attempt
from ..definition.revision import Revision
from ..failures import Failure
from ..items import Item
from ..outcome import Outcome
from ..values import JsonObject
from ..waitpoint import Waitpoint
from .visit import Visit

Ending = Literal["completed", "failed", "cancelled"]
Status = Literal[Ending, "paused", "reconciliation_required", "running", "waiting", "queued"]

ROOT_SCOPE = 0


@dataclass(frozen=True, slots=True)
class Charter:
    """What is fixed about an execution from its first event."""

    id: str
    tenant: str
    actor: str
    workflow: str
    revision: int | None
    one_off: Revision | None  # the graph itself, when it was never published
    needs: list[str]
    trigger: str
    subject: JsonObject | None
    created_at: float


@dataclass(slots=True)
class Scope:
    """One pass through a graph."""

    id: int
    items: list[int]
    visits: dict[str, int] = field(default_factory=dict)  # each node's latest
    open: dict[int, None] = field(default_factory=dict)
    failure: Failure | None = None


@dataclass(slots=True)
class Execution:
    charter: Charter
    owner: str | None = None
    ending: Ending | None = None
    finished_at: float | None = None
    output: list[int] = field(default_factory=list)
    incomplete: bool = False

    items: dict[int, Item] = field(default_factory=dict)
    scopes: dict[int, Scope] = field(default_factory=dict)
    visits: dict[int, Visit] = field(default_factory=dict)
    attempts: dict[int, Attempt] = field(default_factory=dict)
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    waitpoints: dict[int, Waitpoint] = field(default_factory=dict)
    next_item: int = 0
    next_visit: int = 0
    next_attempt: int = 0
    next_waitpoint: int = 0
    stored_bytes: int = 0
    whole: bool = True  # false once a snapshot has left out what is only history

    idle_scopes: dict[int, None] = field(default_factory=dict)
    untidy_visits: dict[int, None] = field(default_factory=dict)
    startable_visits: dict[int, None] = field(default_factory=dict)
    open_attempts: dict[int, None] = field(default_factory=dict)
    unknown: dict[int, None] = field(default_factory=dict)  # attempts that hold up their unit
    holds: list[tuple[int, int]] = field(default_factory=list)  # (visit, unit) that paused it
    deadlines: list[tuple[float, int]] = field(default_factory=list)  # a heap of waitpoints

    @property
    def failure(self) -> Failure | None:
        return self.scopes[ROOT_SCOPE].failure

    @property
    def paused(self) -> bool:
        return bool(self.holds)

    @property
    def status(self) -> Status:
        if self.ending:
            return self.ending
        if self.paused:
            return "paused"
        if self.unknown:
            return "reconciliation_required"
        if self.owner:
            return "running"
        return "queued" if self.has_work else "waiting"

    @property
    def has_work(self) -> bool:
        """Whether a worker could do something now, timers apart."""
        return bool(
            self.open_attempts
            or self.untidy_visits
            or self.idle_scopes
            or (self.startable_visits and not self.paused)
        )

    @property
    def next_deadline(self) -> float | None:
        return self.deadlines[0][0] if self.deadlines else None

    @property
    def at_rest(self) -> bool:
        """Whether it has ended, or only outside input can move it."""
        if self.ending:
            return True
        return not (self.has_work or (self.deadlines and not self.paused))

    def visit_of(self, scope: Scope, node: str) -> Visit | None:
        visit_id = scope.visits.get(node)
        return None if visit_id is None else self.visits[visit_id]
