"""A fixed number of places, handed out in the same turns as runs are."""

from ..ports import Lane
from .bell import Bell
from .turns import Turns


class Slots:
    """A claimant is known by its bell, which rings when a place has been set aside for it."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._waiting: dict[Lane, dict[Bell, None]] = {}
        self._set_aside: set[Bell] = set()
        self._turns = Turns()

    def acquire(self, claimant: Bell, lane: Lane) -> bool:
        if claimant in self._set_aside:
            self._set_aside.remove(claimant)
        elif self._free:
            self._free -= 1
        else:
            self._waiting.setdefault(lane, {})[claimant] = None
            return False
        return True

    def outranks(self, lane: Lane) -> bool:
        """Whether someone more urgent is waiting."""
        return bool(self._waiting) and any(each.priority > lane.priority for each in self._waiting)

    def release(self) -> None:
        if not self._waiting:
            self._free += 1
            return
        ((lane, _),) = self._turns.share(list(self._waiting), 1)
        claimant = next(iter(self._waiting[lane]))
        self._leave_queue(claimant, lane)
        self._set_aside.add(claimant)
        claimant.ring()

    def withdraw(self, claimant: Bell, lane: Lane) -> None:
        """Leave the queue, and pass on a place that was set aside."""
        self._leave_queue(claimant, lane)
        if claimant in self._set_aside:
            self._set_aside.remove(claimant)
            self.release()

    def _leave_queue(self, claimant: Bell, lane: Lane) -> None:
        if queue := self._waiting.get(lane):
            queue.pop(claimant, None)
            if not queue:
                del self._waiting[lane]
