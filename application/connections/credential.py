"""A connection as one attempt holds it."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from typing import NamedTuple
from urllib.parse import urlsplit

from ...domain.failures import Remedy
from ..commit import ConnectionRow
from ..nodes.replies import ActionFailed
from .hosts import permits
from .kinds import Attachment, OAuth2, Settings
from .scrubber import Scrubber


class Opened(NamedTuple):
    row: ConnectionRow
    settings: Settings


class Credential:
    """Each method that waits has a twin for a `def` handler. All raise `ActionFailed`."""

    def __init__(
        self, opened: Opened, renew: Callable[[Opened], Awaitable[Opened]], now: Callable[[], float]
    ) -> None:
        self._opened, self._renew, self._now = opened, renew, now
        self._loop, self._thread = asyncio.get_running_loop(), threading.current_thread()
        self.name = opened.row.name
        self.scrubber = Scrubber(opened.settings.secrets())

    def __repr__(self) -> str:
        return f"Credential({self.name!r})"

    @property
    def is_renewable(self) -> bool:
        return isinstance(self._opened.settings, OAuth2)

    def permits(self, url: str) -> bool:
        return permits(self._opened.settings.hosts, url)

    async def for_url_async(self, url: str) -> Attachment:
        """The headers and query to add to a request, if it goes to one of its hosts."""
        self._refuse_elsewhere(url)
        settings = self._opened.settings
        if isinstance(settings, OAuth2) and _has_expired(settings, self._now()):
            await self.renew_async()
            self._refuse_elsewhere(url)  # it may have been replaced meanwhile
        return self._opened.settings.attachment()

    async def renew_async(self) -> None:
        """After a 401, get a newer token."""
        if self.is_renewable:
            self._opened = await self._renew(self._opened)
            self.scrubber.add(self._opened.settings.secrets())

    def for_url(self, url: str) -> Attachment:
        self._refuse_on_the_loop()
        return asyncio.run_coroutine_threadsafe(self.for_url_async(url), self._loop).result()

    def renew(self) -> None:
        self._refuse_on_the_loop()
        asyncio.run_coroutine_threadsafe(self.renew_async(), self._loop).result()

    def _refuse_elsewhere(self, url: str) -> None:
        if not self.permits(url):
            parts = urlsplit(url)
            place = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
            remedy = Remedy(f"If it is meant, have an admin add {place} to the connection's hosts")
            message = f"the connection {self.name!r} may not be sent to {place}"
            raise ActionFailed(message, kind="denied", remedy=remedy)

    def _refuse_on_the_loop(self) -> None:
        if threading.current_thread() is self._thread:
            message = "an `async def` handler must await `for_url_async` and `renew_async`"
            raise ActionFailed(message, kind="invalid_config")


def _has_expired(settings: OAuth2, now: float) -> bool:
    expires_at = settings.expires_at
    return settings.access_token is None or (expires_at is not None and expires_at <= now)
