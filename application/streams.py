"""An execution as this process holds it: its state, and the events that are not yet stored."""

from collections.abc import Iterable, Sequence

from ..domain.commands import Receipt
from ..domain.events import Event
from ..domain.execution import snapshot
from ..domain.execution.bindings import Lineage
from ..domain.execution.events import ExecutionStarted
from ..domain.execution.evolve import begin, evolve, replay
from ..domain.execution.state import Execution
from .commit import Append, Commit, Guard, RunRow
from .ports import Journal, Loaded

SNAPSHOT_AFTER_EVENTS = 200


class Stream:
    """The state runs ahead of the store by `pending`. If a commit fails, throw the stream away."""

    __slots__ = ("_row", "_unsnapshotted", "execution", "guards", "lineage", "pending", "version")

    def __init__(self, loaded: Loaded[Execution]) -> None:
        self.execution, self.version = loaded.state, loaded.version
        self.lineage = Lineage(self.execution)
        self.pending: list[Event] = []
        self.guards: Sequence[Guard] = ()
        self._unsnapshotted = loaded.events_since_snapshot
        self._row: tuple[object, ...] | None = None

    @classmethod
    def opened_by(cls, started: ExecutionStarted) -> "Stream":
        stream = cls(Loaded(begin(started), 0))
        stream.pending.append(started)
        return stream

    def record(self, events: Iterable[Event]) -> None:
        execution, pending = self.execution, self.pending
        for happened in events:
            evolve(execution, happened)
            pending.append(happened)

    async def catch_up(self, journal: Journal) -> None:
        assert not self.pending, "what others wrote cannot be folded in behind our own events"
        news = await journal.events_after(self.execution.charter.id, self.version)
        replay(news.state, self.execution)
        self.version, self._row = news.version, None
        self._unsnapshotted += len(news.state)

    def take_commit(self, worker: str | None, receipts: Sequence[Receipt]) -> Commit:
        """Hand over what is pending, as the next version."""
        execution, events, guards = self.execution, self.pending, self.guards
        self.pending, self.guards = [], ()
        self.version += 1
        self._unsnapshotted += len(events)
        append = Append(execution.charter.id, self.version, events, self._snapshot_if_due())
        return Commit((append,), self._row_if_changed(worker), receipts, guards)

    def _snapshot_if_due(self) -> Execution | None:
        # Only a parked execution is ever loaded to go on. Waiting until the events outweigh the
        # snapshot keeps the cost of all snapshots in proportion to the history.
        execution = self.execution
        if execution.owner or execution.ending or self._unsnapshotted < SNAPSHOT_AFTER_EVENTS:
            return None
        if self._unsnapshotted < snapshot.bulk(execution):
            return None
        self._unsnapshotted = 0
        return snapshot.compacted(execution)

    def _row_if_changed(self, worker: str | None) -> tuple[RunRow, ...]:
        execution = self.execution
        charter, owner = execution.charter, execution.owner
        due_at = charter.created_at if owner or execution.has_work else execution.next_deadline
        knocked = owner is not None and owner != worker
        changing = (execution.status, len(execution.unknown), execution.at_rest, due_at, owner)
        if changing == self._row and not knocked:
            return ()
        self._row = changing
        row = RunRow(
            charter.id,
            charter.tenant,
            charter.workflow,
            charter.revision,
            " ".join(charter.needs),
            charter.created_at,
            execution.finished_at,
            *changing,
            knocked,
        )
        return (row,)
