"""One execution's calls to handlers, from their attempt's commit until they have ended."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from ...domain.attempt import Doubtful, Lost, Report, Succeeded
from ...domain.execution.commands import Command, ReportResult, ReportUsage
from ...domain.execution.state import Execution
from ...domain.failures import Failure, root_cause, storable
from ..commit import PAUSE_AFTER_OUTAGE_SECONDS, StorageError, StorageUnavailable
from ..ports import Ports, Transaction
from .admission import Admission
from .bell import Bell
from .call import Call

if TYPE_CHECKING:
    from .worker import Worker


class Flights:
    def __init__(
        self,
        ports: Ports,
        worker: "Worker",
        admission: Admission,
        bell: Bell,
        post: Callable[[Command, bool], None],
    ) -> None:
        self._ports, self._worker, self._admission = ports, worker, admission
        self._bell, self._post = bell, post
        self._flying: dict[int, Call] = {}
        self._staged: list[Call] = []  # recorded, and waiting for their commit
        self._never_called: set[int] = set()
        self._transacting: tuple[Call, asyncio.Future[Report]] | None = None
        self.in_transaction = False  # whether a handler's transaction waits for the next commit

    @property
    def has_handlers(self) -> bool:
        return bool(self._flying or self._admission.lingering)

    @property
    def only_pure(self) -> bool:
        if self._staged or not self._flying:
            return False
        return all(call.attempt.effect == "pure" for call in self._flying.values())

    def stage(self, call: Call) -> None:
        self._staged.append(call)

    def fly(self, call: Call) -> None:
        self._flying[call.attempt.id] = call
        call.launch(self._ports)

    def launch(self) -> Call | None:
        """Call the handlers whose attempts are now stored. A transactional one is returned."""
        staged, self._staged, transactional = self._staged, [], None
        self._never_called.clear()
        self._admission.transacting = self.in_transaction = False
        for call in staged:
            if not self._worker.lease.is_held() or self._worker.aborted:
                self.on_report(call, Lost(called=False), True)
            elif call.attempt.effect == "transactional":
                transactional = call
            else:
                self.fly(call)
        return transactional

    async def transact(
        self, call: Call, is_called_off: Callable[[], Awaitable[bool]]
    ) -> tuple[Report, Transaction | None]:
        """Run a handler in a transaction, which is handed back still open if it succeeded."""
        if failed := await call.renew_token(self._ports):
            self.on_report(call, None, True)
            return failed, None
        try:
            transaction = await self._ports.journal.begin(asynchronous=call.station.node.is_async)
        except StorageError as error:
            self.on_report(call, None, True)
            if not isinstance(error, StorageUnavailable):
                return failed_transaction(call, error), None
            await asyncio.sleep(PAUSE_AFTER_OUTAGE_SECONDS)
            return Lost(called=False), None
        reported: asyncio.Future[Report] = asyncio.get_running_loop().create_future()
        self._transacting = call, reported
        call.context.join(transaction.connection)
        self.fly(call)
        while not reported.done():
            await self._bell.wait()
            if not reported.done() and await is_called_off() and not reported.done():
                call.give_up(Lost())
        report = reported.result()
        if isinstance(report, Succeeded):
            self.in_transaction = True
            return report, transaction
        await transaction.roll_back()
        return report, None

    def give_up(self, report: Report | None) -> None:
        for call in list(self._flying.values()):
            call.give_up(report)

    def start_over(self) -> None:
        for call in self._staged:
            self._never_called.add(call.attempt.id)
            self._admission.ended(call)
        self._staged, self._admission.transacting, self.in_transaction = [], False, False
        for call in list(self._flying.values()):
            if call.attempt.effect == "pure":
                call.give_up(None)

    def account_for(self, execution: Execution) -> list[tuple[int, Lost]]:
        """After a load: the attempts that are open, although no handler here is at them."""
        opened = execution.open_attempts
        # Another worker has had the run and closed these attempts, but their handlers still run.
        self._admission.lingering.update(c for n, c in self._flying.items() if n not in opened)
        return [
            (n, Lost(called=n not in self._never_called)) for n in opened if n not in self._flying
        ]

    def on_report(self, call: Call, report: Report | None, ended: bool) -> None:
        if self._flying.get(call.attempt.id) is call:
            del self._flying[call.attempt.id]
        if ended:
            self._admission.ended(call)
        else:
            self._admission.lingering.add(call)
        is_pure = call.attempt.effect == "pure"  # such an attempt may never have been stored
        if call.context.usage and not (is_pure and report is None):
            self._post(ReportUsage(call.attempt.id, call.context.usage), not is_pure)
        if report is not None and self._transacting and self._transacting[0] is call:
            self._transacting[1].set_result(report)
            self._transacting = None
        elif report is not None:
            self._post(ReportResult(call.attempt.id, report), not is_pure)
        self._bell.ring()


def failed_transaction(call: Call, error: Exception) -> Report:
    message = storable(f"its transaction failed: {root_cause(error)}")
    return Doubtful(Failure("unavailable", call.station.key, message, retryable=True))
