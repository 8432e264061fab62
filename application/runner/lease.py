"""A worker's one lease, which covers every execution that it drives."""

from asyncio import get_running_loop
from collections.abc import Sequence

from ..ports import Leases


class Lease:
    def __init__(self, leases: Leases, worker: str, seconds: float) -> None:
        self._leases, self._worker, self.seconds = leases, worker, seconds
        self._held_until = 0.0

    def is_held(self) -> bool:
        return get_running_loop().time() < self._held_until

    async def renew(self, node_types: Sequence[str] | None) -> None:
        # Counted from before the request, so it lapses here no later than in the database.
        asked_at = get_running_loop().time()
        await self._leases.renew(self._worker, self.seconds, node_types)
        self._held_until = asked_at + self.seconds

    async def resign(self) -> None:
        self._held_until = 0.0
        await self._leases.resign(self._worker)
