"""A fixed number of places, handed out by priority, and then first come, first served."""

from .bell import Bell


class Slots:
    """A claimant is known by its bell, which rings when a place has been set aside for it."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._waiting: dict[Bell, int] = {}
        self._set_aside: set[Bell] = set()

    def acquire(self, claimant: Bell, priority: int) -> bool:
        if claimant in self._set_aside:
            self._set_aside.remove(claimant)
        elif self._free:
            self._free -= 1
        else:
            self._waiting[claimant] = priority
            return False
        return True

    def outranks(self, priority: int) -> bool:
        """Whether someone more urgent is waiting."""
        return bool(self._waiting) and max(self._waiting.values()) > priority

    def release(self) -> None:
        unserved = (each for each in self._waiting if each not in self._set_aside)
        claimant = max(unserved, key=self._waiting.__getitem__, default=None)
        if claimant is None:
            self._free += 1
            return
        del self._waiting[claimant]
        self._set_aside.add(claimant)
        claimant.ring()

    def withdraw(self, claimant: Bell) -> None:
        """Leave the queue, and pass on a place that was set aside."""
        self._waiting.pop(claimant, None)
        if claimant in self._set_aside:
            self._set_aside.remove(claimant)
            self.release()
