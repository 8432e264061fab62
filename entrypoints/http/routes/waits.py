"""Open waits, and the approvals and handoffs among them."""

from operator import attrgetter

from ....application.views.shapes import Released, RunSummary, Wait
from ....domain.values import JsonObject
from ....domain.waitpoint import WaitKind
from ..call import Call
from ..paging import After, Limit, Page, page
from ..routing import Body, Routes
from .runs import Reason

routes = Routes("waits")


class Resolution(Body):
    payload: JsonObject | None = None


class Vote(Body):
    """`values` fill in the approval's form."""

    approve: bool
    reason: str | None = None
    values: JsonObject | None = None


class Completion(Body):
    note: str | None = None
    values: JsonObject | None = None


@routes.get("/v1/waits", needs="waits.view")
async def list_waits(
    call: Call,
    run: str | None = None,
    workflow: str | None = None,
    kind: WaitKind | None = None,
    after: After | None = None,
    limit: Limit = 50,
) -> Page[Wait]:
    """Open waits, the oldest run's first."""
    waits = await call.engine.waits.list(
        run=run, workflow=workflow, kind=kind, after=after, limit=limit
    )
    return page(waits, limit, attrgetter("id"))


@routes.get("/v1/waits/{wait_id}", needs="waits.view")
async def get_wait(call: Call, wait_id: str) -> Wait:
    """An open wait."""
    return await call.engine.waits.get(wait_id)


@routes.post("/v1/waits/{wait_id}/resolve", needs="waits.resolve")
async def resolve_wait(call: Call, wait_id: str, body: Resolution) -> RunSummary:
    """End one wait as if its message had come, or its time."""
    return await call.engine.waits.resolve(wait_id, body.payload, command_id=call.command_id)


@routes.post("/v1/holds/release", needs="waits.resolve")
async def release_holds(call: Call) -> Released:
    """Have the authorizer asked again about every effect that it has put on hold."""
    return await call.engine.waits.release_holds(command_id=call.command_id)


@routes.get("/v1/approvals", needs="waits.view")
async def list_approvals(
    call: Call,
    run: str | None = None,
    workflow: str | None = None,
    mine: bool = False,
    after: After | None = None,
    limit: Limit = 50,
) -> Page[Wait]:
    """Open approvals. `mine` keeps those that the caller may decide now."""
    waits = await call.engine.approvals.list(
        run=run, workflow=workflow, mine=mine, after=after, limit=limit
    )
    return page(waits, limit, attrgetter("id"))


@routes.post("/v1/approvals/{wait_id}/decide", needs="waits.decide")
async def decide_approval(call: Call, wait_id: str, body: Vote) -> RunSummary:
    """Give the caller's decision."""
    return await call.engine.approvals.decide(wait_id, **body.fields(), command_id=call.command_id)


@routes.get("/v1/handoffs", needs="waits.view")
async def list_handoffs(
    call: Call,
    run: str | None = None,
    workflow: str | None = None,
    mine: bool = False,
    after: After | None = None,
    limit: Limit = 50,
) -> Page[Wait]:
    """Open handoffs. `mine` keeps those that the caller may report on."""
    waits = await call.engine.handoffs.list(
        run=run, workflow=workflow, mine=mine, after=after, limit=limit
    )
    return page(waits, limit, attrgetter("id"))


@routes.post("/v1/handoffs/{wait_id}/complete", needs="waits.decide")
async def complete_handoff(call: Call, wait_id: str, body: Completion) -> RunSummary:
    """Say that it was done. This is recorded as asserted."""
    return await call.engine.handoffs.complete(wait_id, **body.fields(), command_id=call.command_id)


@routes.post("/v1/handoffs/{wait_id}/decline", needs="waits.decide")
async def decline_handoff(call: Call, wait_id: str, body: Reason) -> RunSummary:
    """Say that it was not done, and will not be. The item fails."""
    return await call.engine.handoffs.decline(wait_id, **body.fields(), command_id=call.command_id)
