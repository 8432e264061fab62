"""Reading committed events, in pages or as a stream, and telling runs of outside ones."""

from functools import partial

from ....application.views.events import EventPage
from ....application.views.shapes import Emitted
from ....domain.values import JsonObject
from ..call import Call
from ..paging import After, Limit, Seconds
from ..routing import Body, Routes
from ..streams import MEDIA_TYPE, EventStream, Read

routes = Routes("events")


class OutsideEvent(Body):
    event: str
    payload: JsonObject | None = None


@routes.post("/v1/events", needs="events.emit")
async def emit_event(call: Call, body: OutsideEvent) -> Emitted:
    """An event counts for every run that has started, and matches it now or later."""
    return await call.engine.emit(body.event, body.payload, command_id=call.command_id)


@routes.get("/v1/runs/{run_id}/history", needs="runs.view")
async def get_history(
    call: Call, run_id: str, after: After | None = None, limit: Limit = 100, wait: Seconds = 0
) -> EventPage:
    """A run's events, oldest first. `wait` waits for one if there is none yet."""
    return await _poll(call, partial(call.engine.history, run_id, after=after, limit=limit), wait)


@routes.get("/v1/runs/{run_id}/stream", needs="runs.view", media_type=MEDIA_TYPE, also={204: None})
async def stream_history(call: Call, run_id: str, after: After | None = None) -> EventStream | None:
    """A run's events as they are committed, until it has ended."""
    return await EventStream.open(call, partial(call.engine.history, run_id), after)


@routes.get("/v1/feed", needs="runs.view")
async def get_feed(
    call: Call, after: After | None = None, limit: Limit = 100, wait: Seconds = 0
) -> EventPage:
    """All the tenant's events, with no gaps. `after=latest` skips those there are already."""
    return await _poll(call, partial(call.engine.feed, after=after, limit=limit), wait)


@routes.get("/v1/feed/stream", needs="runs.view", media_type=MEDIA_TYPE)
async def stream_feed(call: Call, after: After | None = None) -> EventStream | None:
    """All the tenant's events as they are committed."""
    return await EventStream.open(call, call.engine.feed, after)


async def _poll(call: Call, read: Read, seconds: float) -> EventPage:
    """The first page fixes what `latest` means, so that a wait which is cut short skips nothing."""
    page = await read()
    if page.events or page.ended or not seconds:
        return page
    return await call.patiently(lambda: read(after=page.cursor, wait=seconds)) or page
