"""Use cases: reading the events of a run, or of a whole tenant, a page at a time."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import islice

from ..domain.access import Purpose
from ..domain.commands import Caller
from ..domain.refusals import InvalidInput
from .core import Core
from .executions import check_page, row_of
from .patience import looks
from .ports import Entry
from .views.events import EventPage, EventView, event_views

LATEST = "latest"

_CURSOR = re.compile(r"([0-9]{1,15})-([0-9]{1,9})")  # a commit, and how many of its events are read
_BEGINNING = "1-0"
_LAST_VERSION = 2**31 - 1


@dataclass(frozen=True, slots=True)
class ReadEvents:
    run_id: str | None  # None for all the tenant's
    after: str | None
    limit: int
    wait_seconds: float | None

    @property
    def purpose(self) -> Purpose:
        return Purpose("runs.view", run=self.run_id)

    async def answer(self, core: Core, caller: Caller) -> EventPage:
        check_page(self.limit, None)
        feed, cursor = core.ports.feed, self.after or _BEGINNING
        if self.run_id is None and cursor == LATEST:
            cursor = f"{await feed.end(caller.tenant) + 1}-0"
        async for _ in looks(self.wait_seconds):
            await core.access.keys.check(caller)
            page = await self._page(core, caller, cursor)
            if page.events or page.ended:
                break
            cursor = page.cursor
        return page

    async def _page(self, core: Core, caller: Caller, cursor: str) -> EventPage:
        if not (isinstance(cursor, str) and (found := _CURSOR.fullmatch(cursor))):
            raise InvalidInput(f"{cursor!r:.60} is not a cursor that Enactor gave")
        start, skip, feed, is_over = int(found[1]), int(found[2]), core.ports.feed, False
        if self.run_id is None:
            entries = await feed.of_tenant(caller.tenant, start, self.limit)
        else:  # the row first, so that a run which it says is over has no events left to come
            row = await row_of(core, caller, self.run_id)
            is_over = row.finished_at is not None and row.at_rest and row.owner is None
            entries = await feed.of_stream(row.id, min(start, _LAST_VERSION), self.limit)
        if not entries:
            return EventPage([], cursor, is_over)
        draw = partial(_first, entries, caller.tenant, start, skip, self.limit)
        events = await core.ports.threads.run(draw)
        past_them = f"{entries[-1].position + 1}-0"
        cursor = events[-1].cursor if len(events) == self.limit else past_them
        if is_over and cursor == past_them:
            assert self.run_id is not None, "only a run is ever over"
            is_over = not await feed.of_stream(self.run_id, entries[-1].position + 1, 1)
        return EventPage(events, cursor, is_over and cursor == past_them)


def _first(entries: list[Entry], tenant: str, start: int, skip: int, most: int) -> list[EventView]:
    views = (
        view
        for entry in entries
        for view in event_views(entry, tenant, skip if entry.position == start else 0)
    )
    return list(islice(views, most))
