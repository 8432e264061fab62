"""How the engine is doing, and the API's description of itself."""

from dataclasses import replace
from datetime import date

from litestar.response.base import ASGIResponse

from ....application.views.administration import Health, Stats, UsageReport
from ....domain.values import JsonObject
from .. import metrics
from ..call import Call
from ..encoding import encode
from ..routing import Routes

routes = Routes("monitoring")


@routes.get("/v1/stats", needs="runs.view")
async def get_stats(call: Call) -> Stats:
    """The tenant's queues, and its runs by status."""
    return await call.engine.stats()


@routes.get("/v1/usage", needs="runs.view")
async def get_usage(
    call: Call, workflow: str | None = None, since: date | None = None, until: date | None = None
) -> UsageReport:
    """What the tenant's attempts have used. The days are in UTC, and both count."""
    return await call.engine.usage(workflow=workflow, since=since, until=until)


@routes.get("/metrics", needs="runs.view", media_type="text/plain")
async def get_metrics(call: Call) -> ASGIResponse:
    """The tenant's statistics and usage, for Prometheus."""
    text = metrics.exposition(await call.engine.stats(), await call.engine.usage())
    return ASGIResponse(body=text, media_type=metrics.MEDIA_TYPE)


@routes.get("/healthz", needs=None, also={503: Health})
async def get_health(call: Call) -> Health | ASGIResponse:
    """Whether the database answers, and this server's worker, if it has one, holds its lease."""
    health = await call.engine.health()
    return health if health.healthy else _failing(health)


@routes.get("/readyz", needs=None, also={503: Health})
async def get_readiness(call: Call) -> Health | ASGIResponse:
    """Whether it is healthy, is not stopping, and some worker is there to take runs."""
    health = await call.engine.health()
    is_ready = health.ready and not call.service.patience.ended
    return health if is_ready else _failing(replace(health, ready=False))


@routes.get("/openapi.json", needs=None)
async def get_openapi(call: Call) -> JsonObject:
    """This document."""
    return call.service.description() | {"servers": [{"url": call.mount.prefix or "/"}]}


def _failing(health: Health) -> ASGIResponse:
    return ASGIResponse(body=encode(health), status_code=503)
