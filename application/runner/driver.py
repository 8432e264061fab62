"""Moving one execution forward under a worker's lease."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from ...domain.attempt import AttemptStarted, Doubtful, Lost, Report, Succeeded
from ...domain.execution.decide.results import decide_claim, record, within_limits
from ...domain.execution.events import ExecutionReleased, UnitComputed, UnitRejected
from ...domain.execution.visit import Visit
from ...domain.failures import Failure, root_cause, storable
from ...domain.flow.agenda import bookkeeping, next_visit
from ..commit import PAUSE_AFTER_OUTAGE_SECONDS, RunRow, StorageError, StorageUnavailable
from ..nodes.computing import Step, compute_answer
from ..nodes.context import ActionContext
from ..nodes.parking import loop_step, wait_step
from ..nodes.station import Program, Station
from ..ports import Transaction
from ..streams import Stream
from .admission import Admission
from .bell import Bell
from .call import Call
from .calling import call_step

if TYPE_CHECKING:
    from .runners import Runners
    from .worker import Worker

# Past these, a computation leaves the event loop, and a turn ends so that others get theirs.
_INLINE_ITEMS = 500
_INLINE_BYTES = 1_000_000
_YIELD_AFTER_SECONDS = 0.02
_COMMIT_AFTER_BYTES = 32_000_000
_COMMIT_AFTER_EVENTS = 2_000


class Driver:
    def __init__(
        self,
        runners: "Runners",
        worker: "Worker",
        program: Program,
        bell: Bell,
        deliver: Callable[[Call, Report], None],
    ) -> None:
        self.worker = worker
        self._ports, self._workflows = runners.ports, runners.workflows
        self._program, self._bell, self._deliver = program, bell, deliver
        self._admission = Admission(worker.lease, worker.threads, bell)
        self._flying: dict[int, Call] = {}
        self._staged: list[Call] = []  # recorded, and waiting for their commit
        self._never_called: set[int] = set()
        self._in_step = False  # whether every open attempt is known to be staged or flying
        self._transacting: tuple[Call, asyncio.Future[Report]] | None = None

    @property
    def has_handlers(self) -> bool:
        return bool(self._flying or self._admission.lingering)

    @property
    def only_computing(self) -> bool:
        """Whether all that is in flight is pure, so that nothing needs a commit yet."""
        if self._staged or not self._flying:
            return False
        return all(call.attempt.effect == "pure" for call in self._flying.values())

    async def advance(self, stream: Stream) -> None:
        """Record all that can happen now. Effects are staged, for `launch` after the commit."""
        execution, plan = stream.execution, self._program.plan
        clock, chance = self._ports.clock, self._ports.entropy.chance
        if execution.owner != self.worker.id or not self._in_step:
            self._take_charge(stream, clock.now())
        if execution.cancellation:
            for call in list(self._flying.values()):
                call.give_up(None)  # the cancel has recorded its outcome
        deferred: set[int] = set()
        busy_since = time.monotonic()
        most_bytes = execution.stored_bytes + _COMMIT_AFTER_BYTES
        most_events = len(stream.pending) + _COMMIT_AFTER_EVENTS
        while True:
            now = clock.now()
            stream.record(bookkeeping(execution, plan, now, chance))
            visit = None if self.worker.stopping else next_visit(execution, deferred)
            if visit is None:
                break
            if execution.stored_bytes > most_bytes or len(stream.pending) > most_events:
                self._bell.ring()
                deferred.add(visit.id)
                break
            station = self._program.stations[visit.place]
            if station.node.traits.shape != "act":
                await self._step_inside(stream, station, visit, now)
            elif not self._attempt(stream, station, visit, now):
                deferred.add(visit.id)
            if time.monotonic() - busy_since > _YIELD_AFTER_SECONDS:
                await asyncio.sleep(0)
                busy_since = time.monotonic()
        self._admission.end_turn()
        stream.report_to_parent()
        if execution.open_attempts or (execution.has_errands and not self.worker.aborted):
            return
        # A handler that lingers here must block its retry, so the run stays while one could come.
        needed = deferred or (self._admission.lingering and not execution.at_rest)
        if self.worker.stopping or not needed:
            stream.record((ExecutionReleased(),))

    def launch(self) -> Call | None:
        """Call the handlers whose attempts are now stored. A transactional one is returned."""
        staged, self._staged = self._staged, []
        self._never_called.clear()
        self._admission.transacting, transactional = False, None
        for call in staged:
            if not self.worker.lease.is_held() or self.worker.aborted:
                self._on_report(call, Lost(called=False), True)
            elif call.attempt.effect == "transactional":
                transactional = call
            else:
                self._flying[call.attempt.id] = call
                call.launch(self._ports)
        return transactional

    async def transact(
        self, call: Call, is_called_off: Callable[[], Awaitable[bool]]
    ) -> tuple[Report, Transaction | None]:
        """Run a handler in a transaction, which is handed back still open if it succeeded."""
        try:
            transaction = await self._ports.journal.begin(asynchronous=call.station.node.is_async)
        except StorageError as error:
            self._on_report(call, None, True)
            if not isinstance(error, StorageUnavailable):
                return failed_transaction(call, error), None
            await asyncio.sleep(PAUSE_AFTER_OUTAGE_SECONDS)
            return Lost(called=False), None
        reported: asyncio.Future[Report] = asyncio.get_running_loop().create_future()
        self._transacting = call, reported
        self._flying[call.attempt.id] = call
        call.context.join(transaction.connection)
        call.launch(self._ports)
        while not reported.done():
            await self._bell.wait()
            if not reported.done() and await is_called_off() and not reported.done():
                call.give_up(Lost())
        report = reported.result()
        if isinstance(report, Succeeded):
            return report, transaction
        await transaction.roll_back()
        return report, None

    def start_over(self) -> None:
        """The stream was thrown away. Forget whatever rested on events that were not stored."""
        for call in self._staged:
            self._never_called.add(call.attempt.id)
            self._admission.ended(call)
        self._staged, self._in_step, self._admission.transacting = [], False, False
        for call in list(self._flying.values()):
            if call.attempt.effect == "pure":
                call.give_up(None)
        self._admission.end_turn()

    def abort(self) -> None:
        for call in list(self._flying.values()):
            call.give_up(Lost())

    def stand_down(self) -> None:
        self._admission.end_turn()

    def _take_charge(self, stream: Stream, now: float) -> None:
        execution = stream.execution
        if execution.owner != self.worker.id:
            stream.record(decide_claim(execution, self.worker.id, now))
        for attempt in [each for each in execution.open_attempts if each not in self._flying]:
            lost = Lost(called=attempt not in self._never_called)
            stream.record(record(execution, attempt, lost, now))
        # Another worker has had the run and closed these attempts, but their handlers still run.
        self._admission.lingering.update(
            call for number, call in self._flying.items() if number not in execution.open_attempts
        )
        self._in_step = True

    async def _step_inside(
        self, stream: Stream, station: Station, visit: Visit, now: float
    ) -> None:
        step = Step(self._ports, station, stream.lineage, visit, *visit.next_unit(), now)
        match station.node.traits.shape:
            case "wait":
                stream.record(wait_step(step))
            case "loop":
                stream.record((loop_step(step, self.worker.bounds),))
            case "call":
                events, child = await call_step(step, self._workflows, self.worker.bounds)
                stream.record(events)
                if child is not None:
                    self._bear(stream, child)
            case _:
                await self._compute(stream, step)

    def _bear(self, parent: Stream, child: Stream) -> None:
        """The child's row is claimed for this worker, which has it in memory already."""
        birth = child.take_commit(None, ())
        if child.execution.has_work:
            birth.rows = [
                row._replace(owner=self.worker.id) if isinstance(row, RunRow) else row
                for row in birth.rows
            ]
        parent.offspring.append((child, birth))

    async def _compute(self, stream: Stream, step: Step) -> None:
        visit, unit, positions = step.visit, step.unit, step.positions
        work = partial(compute_answer, step)
        items = stream.execution.items
        small = len(positions) <= _INLINE_ITEMS and (
            sum(items[visit.inputs[at]].size_bytes for at in positions) <= _INLINE_BYTES
        )
        answer = work() if small else await self._ports.threads.run(work)
        answer = within_limits(stream.execution, visit, answer)
        stream.record((UnitComputed(visit.id, unit, answer),))

    def _attempt(self, stream: Stream, station: Station, visit: Visit, now: float) -> bool:
        """Record the visit's next attempt, or the failure to prepare it. False if deferred."""
        execution, node = stream.execution, station.node
        unit, positions = visit.next_unit()
        inputs, params, failures = station.prepare(stream.lineage, visit, positions)
        if failures:
            stream.record((UnitRejected(visit.id, unit, failures),))
            return True
        effect = station.effect_for(params)
        if not self._admission.admits(station, visit, unit, effect):
            return False
        number = execution.next_attempt
        stream.record((AttemptStarted(number, visit.id, unit, effect, now),))
        attempt, timeout = execution.attempts[number], station.timeout_seconds
        if effect == "transactional":
            self._admission.transacting = True
            timeout = min(timeout or float("inf"), self.worker.lease.seconds / 2)
        key, tries = attempt.idempotency_key(execution.charter.id), visit.units[unit].tries
        context = ActionContext(execution.charter, station.key, inputs, key, tries, timeout)
        call = Call(
            attempt,
            station,
            inputs,
            params if node.traits.batch else params[0],
            context,
            self._on_report,
        )
        if effect == "pure":
            self._flying[number] = call
            call.launch(self._ports)
        else:
            self._staged.append(call)
        return True

    def _on_report(self, call: Call, report: Report | None, ended: bool) -> None:
        if self._flying.get(call.attempt.id) is call:
            del self._flying[call.attempt.id]
        if ended:
            self._admission.ended(call)
        else:
            self._admission.lingering.add(call)
        if report is not None and self._transacting and self._transacting[0] is call:
            self._transacting[1].set_result(report)
            self._transacting = None
        elif report is not None:
            self._deliver(call, report)
        self._bell.ring()


def failed_transaction(call: Call, error: Exception) -> Report:
    message = storable(f"its transaction failed: {root_cause(error)}")
    return Doubtful(Failure("unavailable", call.station.key, message, retryable=True))
