"""Links whose token is all the authority there is. Looking at one never changes anything."""

from litestar.response.base import ASGIResponse

from ....application.views.shapes import Link, RunSummary
from ....domain.values import JsonObject
from .. import pages
from ..call import Call
from ..routing import Routes
from .waits import Vote

routes = Routes("hooks")


async def _as_payload(call: Call, token: str, fields: dict[str, str]) -> JsonObject:
    return fields


async def _as_vote(call: Call, token: str, fields: dict[str, str]) -> JsonObject:
    # Once it is decided there is no form to ask for, and yet a repeat must reach its receipt.
    link = await call.engine.links.get(token) if pages.has_values(fields) else None
    return pages.read_vote(fields, link.schema if link else None)


@routes.post("/hooks/callbacks/{token}", needs=None, from_form=_as_payload)
async def answer_callback(call: Call, token: str, body: JsonObject) -> RunSummary | ASGIResponse:
    """Answer a callback. Its token works once."""
    run = await call.engine.links.answer(token, body or None, command_id=call.command_id)
    return pages.thanks("Received") if pages.is_wanted(call.headers) else run


@routes.get("/hooks/approvals/{token}", needs=None)
async def get_approval_link(call: Call, token: str) -> Link | ASGIResponse:
    """What the link's holder is asked: as JSON, or for a browser as a page to answer on."""
    link = await call.engine.links.get(token)
    return pages.question(link) if pages.is_wanted(call.headers) else link


@routes.post("/hooks/approvals/{token}", needs=None, from_form=_as_vote)
async def decide_by_link(call: Call, token: str, body: Vote) -> RunSummary | ASGIResponse:
    """Decide, in the name of the one whom the link was made for. It works once."""
    run = await call.engine.links.decide(token, **body.fields(), command_id=call.command_id)
    decision = "Approved" if body.approve else "Rejected"
    return pages.thanks(decision) if pages.is_wanted(call.headers) else run
