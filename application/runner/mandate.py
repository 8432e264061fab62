"""Asking, just before an attempt, whether the run still has the authority for it."""

from ...domain.events import Event
from ...domain.execution.events import AuthorityWithdrawn
from ...domain.execution.state import Halt
from ...domain.execution.visit import Visit
from ...domain.failures import Failure, Remedy, storable
from ...domain.waitpoint import Terms, WaitpointOpened
from ..access.authority import Access, Hold
from ..access.key_cache import key_guard
from ..nodes.station import Station
from ..streams import Stream

# Each look costs a commit, so they get rarer as a hold gets longer.
_SOONEST_SECONDS, _LATEST_SECONDS = 10.0, 3_600.0
_LEND = Remedy("Resume the run, which lends it your authority")


async def obstacle(
    access: Access, stream: Stream, station: Station, visit: Visit, now: float
) -> Event | None:
    """What must be recorded in place of the visit's next attempt, if anything."""
    execution = stream.execution
    lender = execution.authority
    objection = await access.objection(lender, access.question_about(execution, station))
    if objection is None:
        if lender.key is not None:
            stream.rely_on(key_guard(lender.key))
        return None
    reason = storable(str(objection))
    if not isinstance(objection, Hold):
        cause = Failure("denied", visit.node, reason, objection.remedy or _LEND)
        return AuthorityWithdrawn(Halt(None, reason, now, cause=cause))
    pause = objection.retry_after_seconds or min(
        max(now - visit.started_at, _SOONEST_SECONDS), _LATEST_SECONDS
    )
    advice = storable(objection.remedy.label) if objection.remedy else None
    terms = Terms("hold", now + pause, title=reason, description=advice)
    return WaitpointOpened(execution.next_waitpoint, visit.id, visit.next_unit()[0], terms, now)
