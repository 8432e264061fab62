"""Going on after a commit has lost its version, without loading the execution again."""

import asyncio
from contextlib import suppress

from ...domain.events import Event
from ...domain.execution.snapshot import bulk
from ..commit import Commit, VersionConflict
from ..ports import Journal, Loaded
from ..streams import Stream

_TRIES = 20
_GAP_SECONDS, _LONGEST_GAP_SECONDS = 0.05, 120.0


class Race:
    """An outsider that keeps losing interrupts the owner, and the owner then leaves a gap."""

    def __init__(self, journal: Journal, worker: str | None) -> None:
        self._journal, self._worker = journal, worker
        self._gap_seconds = _GAP_SECONDS

    async def run_again(self, stream: Stream, lost: Commit) -> bool:
        """Store its events after the winner's. False if they cannot follow those."""
        for tries in range(_TRIES):
            ours = lost.appends[0]
            if ours.version == 1:
                return False
            news = await self._news(stream, ours.version - 1, insistent=tries > 0)
            if not stream.rebase(ours, news):
                return False
            stream.guards = lost.guards
            lost = stream.take_commit(self._worker, lost.receipts)
            with suppress(VersionConflict):
                await self._journal.commit(lost)
                return True
        return False

    async def _news(self, stream: Stream, version: int, insistent: bool) -> Loaded[list[Event]]:
        run_id = stream.execution.charter.id
        is_outsider = stream.execution.owner not in (None, self._worker)
        if is_outsider and insistent:
            await self._journal.interrupt(run_id)
        news = await self._journal.events_after(run_id, version)
        interrupted = news.version > version and not news.state
        return await self._leave_a_gap(stream, version) if interrupted and not is_outsider else news

    async def _leave_a_gap(self, stream: Stream, version: int) -> Loaded[list[Event]]:
        """Whoever interrupted has to load the run first, and if it comes again needs longer."""
        left = min(self._gap_seconds * (1 + bulk(stream.execution) / 250), _LONGEST_GAP_SECONDS)
        pause = 0.001
        while True:
            await asyncio.sleep(pause)
            left, pause = left - pause, min(2 * pause, _GAP_SECONDS)
            news = await self._journal.events_after(stream.execution.charter.id, version)
            if news.state or left <= 0:
                self._gap_seconds = _GAP_SECONDS if news.state else 2 * self._gap_seconds
                return news
