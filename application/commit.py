"""A commit: one value, stored in one transaction or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

from ..domain.commands import Receipt
from ..domain.events import Event
from ..domain.execution.state import Execution, Status
from ..domain.failures import FailureKind
from ..domain.messages import Message
from ..domain.refusals import EnactorError
from ..domain.waitpoint import Waitpoint

PAUSE_AFTER_OUTAGE_SECONDS = 0.5


class Append(NamedTuple):
    stream: str
    version: int  # the one that these events take, which must be free
    events: Sequence[Event]
    snapshot: Execution | None = None


class Guard(NamedTuple):
    """The commit holds only while another stream is still at this version."""

    stream: str
    version: int


class RunRow(NamedTuple):
    """An execution as lists, waiters and workers see it. It can be rebuilt from the events."""

    id: str
    tenant: str
    workflow: str
    revision: int | None
    parent: str | None
    root: str | None  # the run that its calls began with, if that is another
    needs: str
    queue: str
    priority: int
    created_at: float
    finished_at: float | None
    status: Status
    unknown: int
    contradicted: int
    at_rest: bool
    due_at: float | None
    owner: str | None
    knocked: bool  # someone else wrote to the stream, and its owner should look
    blocked_on: str | None = None  # the gate that it waits at; it is not due until woken

    @property
    def wakes_a_worker(self) -> bool:
        return self.knocked or (self.due_at is not None and self.owner is None)


class DefinitionRow(NamedTuple):
    tenant: str
    name: str
    revision: int | None
    draft_version: int
    updated_at: float


class OpenWait(NamedTuple):
    path: str
    node: str
    waitpoint: Waitpoint


class WaitKey(NamedTuple):
    tenant: str
    run: str
    number: int


class WaitRow(NamedTuple):
    tenant: str
    run: str
    number: int
    workflow: str
    kind: str
    state: OpenWait


class SubscriptionRow(NamedTuple):
    key: str
    run: str


class CorrelationRow(NamedTuple):
    tenant: str
    event: str
    digest: str
    state: tuple[str, ...]  # the fields


class EventRow(NamedTuple):
    key: str
    stamp: float
    id: str
    state: Message


class UndeliveredRow(NamedTuple):
    """An event that some of its subscribers may not have heard."""

    key: str
    stamp: float
    id: str


Row: TypeAlias = (
    RunRow | DefinitionRow | WaitRow | SubscriptionRow | CorrelationRow | EventRow | UndeliveredRow
)
Removal: TypeAlias = WaitKey | SubscriptionRow | UndeliveredRow


@dataclass(slots=True)
class Commit:
    appends: Sequence[Append]
    rows: Sequence[Row] = ()
    receipts: Sequence[Receipt] = ()
    guards: Sequence[Guard] = ()
    removals: Sequence[Removal] = ()


class VersionConflict(EnactorError):
    """Someone else wrote first. Nothing was stored: load, and decide again."""

    kind = "conflict"


class DuplicateCommand(VersionConflict):
    """A receipt with this command id exists already."""

    def __init__(self, receipt: Receipt | None = None) -> None:
        super().__init__("the command id is taken")
        self.receipt = receipt


class StorageError(EnactorError):
    """The database refused. Nothing was stored."""

    kind: ClassVar[FailureKind] = "unavailable"


class StorageUnavailable(StorageError):
    """The database could not be reached. A write that was under way may have been stored."""


class IncompatibleDatabase(StorageError):
    kind = "invalid_config"
