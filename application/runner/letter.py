"""What queues at a runner."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...domain.commands import Receipt
from ...domain.execution.commands import Command
from ...domain.execution.state import Execution


@dataclass(slots=True)
class Letter:
    """A command, and for a caller who waits, how to answer once it is stored."""

    command: Command | None
    reply: asyncio.Future[Any] | None = None
    view: Callable[[Execution], Any] | None = None
    receipts: Sequence[Receipt] = ()
    tenant: str | None = None  # None when the engine itself has sent it
    insistent: bool = False  # it must not lose a race, or not again
    durable: bool = True  # false for a pure result, which is computed again rather than kept
    errands: Sequence[asyncio.Task[None]] = ()  # those that its commit gave rise to
    refusal: Exception | None = None  # its answer, once what was decided before it is stored

    def may_reach(self, execution: Execution) -> bool:
        return self.tenant is None or self.tenant == execution.charter.tenant

    def answer(self, execution: Execution) -> None:
        if self.refusal is not None:
            self.refuse(self.refusal)
        elif self.reply is not None and not self.reply.done():
            self.reply.set_result(self.view(execution) if self.view else None)

    def refuse(self, error: Exception) -> None:
        if self.reply is not None and not self.reply.done():
            self.reply.set_exception(error)
