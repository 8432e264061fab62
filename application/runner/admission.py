"""The handlers that one execution has in flight, and whether it may start another.

An attempt is committed only when it can start at once, so that a crash puts in doubt only what
was really in flight. A visit that is not admitted waits until its runner is next woken.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...domain.definition.node_types import Effect
from ...domain.definition.quotas import Gate
from ...domain.execution.state import ROOT_SCOPE, Charter, Execution
from ...domain.execution.visit import Visit
from ..nodes.station import Station
from ..ports import Lane
from .bell import Bell
from .call import Call

if TYPE_CHECKING:
    from .worker import Worker

# An execution keeps its thread from one step to the next, which lets an outcome and the next
# attempt share a commit. This often it queues again, so that a long one cannot starve others.
_STEPS_PER_TURN = 32


class Admission:
    def __init__(self, worker: "Worker", bell: Bell, charter: Charter) -> None:
        self._lease, self._threads, self._bell = worker.lease, worker.threads, bell
        self._quarantine, self._gatekeeper = worker.quarantine, worker.gatekeeper
        self._charter, self._lane = charter, Lane(charter.queue, charter.tenant, charter.priority)
        self._spare_threads = self._steps = 0
        self._queued = self._suspected = False
        self._runs_permit: str | None = None
        self.lingering: set[Call] = set()  # given up on, but still running
        self.transacting = False
        self.refusals: dict[int, Gate] = {}  # by visit, in this turn

    async def admits_run(self, execution: Execution, visit: Visit) -> bool:
        """A workflow's concurrency counts runs while they are driven, and its rate their starts."""
        if self._runs_permit is None:
            trigger = execution.visit_of(execution.scopes[ROOT_SCOPE], self._charter.trigger)
            has_begun = trigger is not None and trigger.cursor > 0
            gates = [gate for gate in self._charter.gates if not (has_begun and gate.per_seconds)]
            self._runs_permit = await self._permit(gates, visit) if gates else ""
        return self._runs_permit is not None

    def admits(
        self, station: Station, visit: Visit, unit: int, effect: Effect, suspect: bool
    ) -> bool:
        """The checks, in order. The last one takes a thread, so it must stay last."""
        self._suspected |= suspect
        admitted = (
            self._lease.is_held()
            and not (self.lingering and self._blocked_by_lingering(visit, unit))
            and not (self.transacting and effect == "transactional")
            and self._quarantine.admits(self._bell, suspect)
            and (station.node.is_async or self._take_thread())
        )
        if admitted:
            self._quarantine.began(suspect)
        return admitted

    async def permit_for(
        self, gates: Sequence[Gate], station: Station, visit: Visit, suspect: bool
    ) -> str | None:
        """For an attempt that is otherwise admitted, and with None is so no longer."""
        permit = None
        try:
            permit = await self._permit(gates, visit)
        finally:
            if permit is None:
                self._leave(station, suspect)
        return permit

    def ended(self, call: Call) -> None:
        self.lingering.discard(call)
        self._leave(call.station, call.suspect)
        if call.permit is not None:
            self._gatekeeper.give_back(call.permit)

    def end_turn(self) -> None:
        """Give back the threads, and the places in queues, that this turn did not use."""
        while self._spare_threads:
            self._spare_threads -= 1
            self._threads.release()
        if not self._queued:
            self._threads.withdraw(self._bell, self._lane)
        if not self._suspected:
            self._quarantine.withdraw(self._bell)
        self._queued = self._suspected = False

    def end_drive(self) -> None:
        if self._runs_permit:
            self._gatekeeper.give_back(self._runs_permit)
        self._runs_permit = None

    async def _permit(self, gates: Sequence[Gate], visit: Visit) -> str | None:
        answer = await self._gatekeeper.request(gates, self._charter)
        if isinstance(answer, str):
            return answer
        self.refusals[visit.id] = answer
        return None

    def _leave(self, station: Station, suspect: bool) -> None:
        self._quarantine.ended(self._bell, suspect)
        if not station.node.is_async:
            self._steps += 1
            if self._steps % _STEPS_PER_TURN and not self._threads.outranks(self._lane):
                self._spare_threads += 1
            else:
                self._threads.release()

    def _blocked_by_lingering(self, visit: Visit, unit: int) -> bool:
        """A handler that outlives its timeout keeps its slot, and blocks its own retry."""
        here = [call.attempt.unit for call in self.lingering if call.attempt.visit == visit.id]
        return unit in here or len(here) + visit.active + visit.pacing >= visit.concurrency

    def _take_thread(self) -> bool:
        if self._spare_threads:
            self._spare_threads -= 1
            return True
        self._queued = not self._threads.acquire(self._bell, self._lane)
        return not self._queued
