"""Use case: telling whichever executions listen that something has happened.

An event is stored under a key for each way in which some workflow matches it. Then it is handed to
the runs that have subscribed. A run that subscribes later fetches what was stored. Each side writes
before it reads, so at least one of them sees the other.
"""

from dataclasses import dataclass, replace

from ..domain.access import Purpose
from ..domain.commands import Caller, check_identifier
from ..domain.values import Json
from .commit import Commit, EventRow, Row, UndeliveredRow
from .core import Core
from .pipeline import Ticket
from .views.shapes import Emitted
from .waits import Payload


@dataclass(frozen=True, slots=True)
class Emit:
    event: str
    payload: Payload
    purpose = Purpose("events.emit")

    def content(self) -> Json:
        return ["emit", self.event, self.payload.data]

    async def carry_out(self, core: Core, ticket: Ticket) -> Emitted:
        caller, board = ticket.caller, core.ports.noticeboard
        ways = await board.correlations(
            caller.tenant, check_identifier(self.event, "an event's name")
        )
        keys = filter(None, (way.key_of(caller.tenant, self.payload.data or {}) for way in ways))
        message = self.payload.message(core, caller, *dict.fromkeys(keys))
        rows: list[Row] = []
        if message.keys:
            message = replace(message, stamp=await board.now())
            rows += (EventRow(key, message.stamp, message.id, message) for key in message.keys)
            rows.append(UndeliveredRow(message.keys[0], message.stamp, message.id))
        if rows or ticket.command_id:
            await core.ports.journal.commit(Commit((), rows, ticket.receipts(message.id)))
        runs = await core.runners.couriers.broadcast(message) if rows else []
        return Emitted(message.id, self.event, runs)

    async def recall(self, core: Core, caller: Caller, result: str) -> Emitted:
        return Emitted(result, self.event, [])
