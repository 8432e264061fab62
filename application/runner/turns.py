"""Whose work a worker takes when more is due than it has room for."""

from ..ports import Lane
from ..recent import Recent


class Turns:
    """Each tenant has a turn, and uses it for its most urgent runs."""

    def __init__(self) -> None:
        self._served = Recent[object, int](10_000)
        self._round = 0

    def share(self, lanes: list[Lane], room: int) -> list[tuple[Lane, int]]:
        self._round += 1
        best: dict[str, Lane] = {}
        for lane in sorted(lanes, key=lambda each: (-each.priority, self._last(each))):
            best.setdefault(lane.tenant, lane)
        # Priority counts between tenants only every other round, or one could starve the rest.
        weight = self._round % 2
        order = sorted(
            best.values(), key=lambda each: (-weight * each.priority, self._last(each.tenant))
        )
        for lane in order[:room]:
            self._served.put(lane, self._round)
            self._served.put(lane.tenant, self._round)
        return [(lane, max(room // len(order), 1)) for lane in order[:room]]

    def _last(self, who: object) -> int:
        return self._served.get(who) or 0
