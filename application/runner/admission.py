"""The handlers that one execution has in flight, and whether it may start another.

An attempt is committed only when it can start at once, so that a crash puts in doubt only what
was really in flight. A visit that is not admitted waits until its runner is next woken.
"""

from ...domain.definition.node_types import Effect
from ...domain.execution.visit import Visit
from ..nodes.station import Station
from .bell import Bell
from .call import Call
from .lease import Lease
from .slots import Slots

# An execution keeps its thread from one step to the next, which lets an outcome and the next
# attempt share a commit. This often it queues again, so that a long one cannot starve others.
_STEPS_PER_TURN = 32


class Admission:
    def __init__(self, lease: Lease, threads: Slots, bell: Bell) -> None:
        self._lease, self._threads, self._bell = lease, threads, bell
        self._spare_threads = self._steps = 0
        self.lingering: set[Call] = set()  # given up on, but still running
        self.transacting = False
        self._queued = False

    def admits(self, station: Station, visit: Visit, unit: int, effect: Effect) -> bool:
        """The checks, in order. The last one takes a thread, so it must stay last."""
        return (
            self._lease.is_held()
            and not (self.lingering and self._blocked_by_lingering(visit, unit))
            and not (self.transacting and effect == "transactional")
            and (station.node.is_async or self._take_thread())
        )

    def ended(self, call: Call) -> None:
        self.lingering.discard(call)
        if not call.station.node.is_async:
            self._steps += 1
            if self._steps % _STEPS_PER_TURN:
                self._spare_threads += 1
            else:
                self._threads.release()

    def end_turn(self) -> None:
        """Give back the threads, and the place in their queue, that this turn did not use."""
        while self._spare_threads:
            self._spare_threads -= 1
            self._threads.release()
        if not self._queued:
            self._threads.withdraw(self._bell)
        self._queued = False

    def _blocked_by_lingering(self, visit: Visit, unit: int) -> bool:
        """A handler that outlives its timeout keeps its slot, and blocks its own retry."""
        here = [call.attempt.unit for call in self.lingering if call.attempt.visit == visit.id]
        return unit in here or len(here) + visit.active + visit.pacing >= visit.concurrency

    def _take_thread(self) -> bool:
        if self._spare_threads:
            self._spare_threads -= 1
            return True
        self._queued = not self._threads.acquire(self._bell)
        return not self._queued
