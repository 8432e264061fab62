"""Running alone an attempt that may be what kills workers, so that no other is hurt or blamed."""

from asyncio import get_running_loop

from .bell import Bell


class Quarantine:
    """Suspects never overlap. They and the others wait at most `patience` for each other."""

    def __init__(self, patience_seconds: float) -> None:
        self._patience = patience_seconds
        self.handlers = 0
        self._holder: Bell | None = None
        self._since, self._occupied = 0.0, False
        self._waiting: dict[Bell, None] = {}

    def admits(self, claimant: Bell, suspect: bool) -> bool:
        if self._holder is None and not suspect:
            return True
        now = get_running_loop().time()
        overdue = now - self._since > self._patience
        if self._holder is None:
            self._holder, self._since, self._occupied, overdue = claimant, now, False, False
        if not suspect:
            admitted = self._occupied and overdue
        else:
            its_turn = self._holder is claimant and not self._occupied
            admitted = its_turn and (overdue or not self.handlers)
        if not admitted:
            self._waiting[claimant] = None
        return admitted

    def began(self, suspect: bool) -> None:
        self.handlers += 1
        if suspect:
            self._occupied, self._since = True, get_running_loop().time()

    def ended(self, claimant: Bell, suspect: bool) -> None:
        self.handlers -= 1
        if suspect and self._holder is claimant:
            self._open()
        elif self._holder is not None and not self.handlers:
            self._holder.ring()

    def withdraw(self, claimant: Bell) -> None:
        if self._holder is claimant and not self._occupied:
            self._open()

    def _open(self) -> None:
        self._holder, self._occupied = None, False
        while self._waiting:
            self._waiting.popitem()[0].ring()
