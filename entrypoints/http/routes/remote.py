"""Work for agents on other machines."""

from ....application.views.remote import Assignment, Pulse
from ....application.views.shapes import Amounts
from ....domain.failures import FailureKind
from ....domain.refusals import Unavailable
from ....domain.values import Json
from ...library.remote import Outcome
from ..call import Call
from ..paging import Seconds
from ..routing import Body, Routes

routes = Routes("remote")


class Claim(Body):
    tasks: list[str]
    agent: str | None = None
    wait: Seconds | None = None


class Heartbeat(Body):
    """`offset` is where this text goes in the transcript, and `usage` the total so far."""

    transcript: str = ""
    offset: int | None = None
    usage: Amounts | None = None


class Report(Body):
    """Say `failed` only if the effect certainly did not happen."""

    outcome: Outcome
    result: Json = None
    message: str | None = None
    kind: FailureKind = "error"
    retryable: bool = False
    retry_after: float | None = None
    usage: Amounts | None = None


@routes.post("/v1/remote/claims", needs="remote.work", also={204: None})
async def claim_work(call: Call, body: Claim) -> Assignment | None:
    """Take an attempt at one of these tasks, under a lease. With none to take, 204."""
    assignment = await call.patiently(
        lambda: call.engine.remote.claim(**body.fields(), command_id=call.command_id)
    )
    if assignment is None and call.service.patience.ended:
        # It may have been stored just as it was cut short, and then only a repeat can find it.
        raise Unavailable("the server is stopping; repeat with the same Idempotency-Key")
    return assignment


@routes.post("/v1/remote/attempts/{attempt_id}/heartbeat", needs="remote.report")
async def send_heartbeat(call: Call, attempt_id: str, body: Heartbeat) -> Pulse:
    """Renew the lease, add to the transcript, and learn of a cancel."""
    remote = call.engine.remote
    return await remote.heartbeat(attempt_id, **body.fields(), command_id=call.command_id)


@routes.post("/v1/remote/attempts/{attempt_id}/report", needs="remote.report")
async def report_work(call: Call, attempt_id: str, body: Report) -> Pulse:
    """Say how the attempt ended."""
    return await call.engine.remote.report(attempt_id, **body.fields(), command_id=call.command_id)
