"""Server-sent events: one long poll after another, until the client or the server goes."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from litestar.response import ServerSentEventMessage
from litestar.response.base import ASGIResponse

from ...application.views.events import EventPage
from .access import bearer_token
from .call import Call
from .encoding import encode
from .mounting import Send
from .problems import problem_of

MEDIA_TYPE = "text/event-stream"

Read = Callable[..., Awaitable[EventPage]]  # takes `after` and `wait`


class EventStream(ASGIResponse):
    """Litestar's own stream cancels by anyio's rules, under which a query cannot clean up."""

    _should_set_content_length = False

    def __init__(self, call: Call, read: Read, first: EventPage) -> None:
        super().__init__(media_type=MEDIA_TYPE, headers={"x-accel-buffering": "no"})
        self._call, self._read, self._first = call, read, first

    @classmethod
    async def open(cls, call: Call, read: Read, after: str | None) -> "EventStream | None":
        """The first page is read at once, so that a refusal has its own status.

        With nothing left to send there is no stream, which tells a browser not to come back.
        """
        first = await read(after=call.headers.get("last-event-id") or after, wait=0)
        return None if first.ended and not first.events else cls(call, read, first)

    async def send_body(self, send: Send, receive: Any) -> None:
        last = b""
        try:
            if await self._call.patiently(partial(self._pump, send)):
                last = _message(event="end", data="{}")
        except Exception as error:
            problem = problem_of(error, bearer_token(self._call.headers))
            last = _message(event="problem", data=encode(problem))
        await send({"type": "http.response.body", "body": last, "more_body": False})

    async def _pump(self, send: Send) -> EventPage:
        call, page = self._call, self._first
        quiet_seconds, admitted_at = call.service.keep_alive_seconds, time.monotonic()
        while True:
            messages = b"".join(_message(id=each.cursor, data=encode(each)) for each in page.events)
            # With an id, so that a client that began at `latest` misses nothing on coming back.
            chunk = messages or _message(comment="keep-alive", id=page.cursor, data=None)
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
            if page.ended:
                return page
            page = await self._read(after=page.cursor, wait=quiet_seconds)
            if time.monotonic() - admitted_at >= quiet_seconds:
                await call.confirm("runs.view")
                admitted_at = time.monotonic()


def _message(**fields: Any) -> bytes:
    return ServerSentEventMessage(**fields, sep="\n").encode()
