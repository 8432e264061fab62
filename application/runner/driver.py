"""Moving one execution forward under a worker's lease."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from ...domain.attempt import AttemptStarted, Doubtful, Lost, Report, Succeeded
from ...domain.execution.commands import Command, ReportResult
from ...domain.execution.decide.results import (
    SUSPECTED_AFTER_CRASHES,
    decide_claim,
    record,
    within_limits,
)
from ...domain.execution.events import ExecutionReleased, UnitComputed, UnitRejected
from ...domain.execution.state import Charter, Execution
from ...domain.execution.visit import Visit
from ...domain.failures import Failure, ItemFailed, root_cause, storable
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
from .inquiries import Inquiries

if TYPE_CHECKING:
    from .runners import Runners
    from .worker import Worker

# Past these, a computation leaves the event loop, and a turn ends so that others get theirs.
_INLINE_ITEMS = 500
_INLINE_BYTES = 1_000_000
_YIELD_AFTER_SECONDS = 0.02
_COMMIT_AFTER_BYTES = 32_000_000
_COMMIT_AFTER_EVENTS = 2_000
# A run that parks at one gate is woken. One that stays in memory, or is at several, asks again.
_ASK_AGAIN_SECONDS = 0.1
_ASK_OTHER_GATES_SECONDS = 1.0


class Driver:
    def __init__(
        self,
        runners: "Runners",
        worker: "Worker",
        program: Program,
        charter: Charter,
        bell: Bell,
        post: Callable[[Command, bool], None],
    ) -> None:
        self.worker = worker
        self._ports, self._workflows = runners.ports, runners.workflows
        self._program, self._bell, self._post = program, bell, post
        self._admission = Admission(worker, bell, charter)
        self._inquiries = Inquiries(
            self._ports, program, worker.catalog, lambda command: post(command, True)
        )
        self._claiming = False  # whether its claim has yet to be stored
        self._in_transaction = False  # whether a handler's transaction waits for the next commit
        self._flying: dict[int, Call] = {}
        self._staged: list[Call] = []  # recorded, and waiting for their commit
        self._never_called: set[int] = set()
        self._in_step = False  # whether every open attempt is known to be staged or flying
        self._transacting: tuple[Call, asyncio.Future[Report]] | None = None

    @property
    def has_handlers(self) -> bool:
        return bool(self._flying or self._admission.lingering or self._inquiries.count)

    @property
    def only_computing(self) -> bool:
        """Whether all that is in flight is pure, so that nothing needs a commit yet."""
        if self._staged or self._inquiries.count or not self._flying:
            return False
        return all(call.attempt.effect == "pure" for call in self._flying.values())

    def wake_at(self, execution: Execution) -> float | None:
        due = execution.next_deadline if self._inquiries.has_room else execution.next_timer
        if self._admission.refusals:
            return min(due or math.inf, self._ports.clock.now() + _ASK_AGAIN_SECONDS)
        return due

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
        admission, gated, stream.blocked = self._admission, execution.charter.gates, None
        admission.refusals.clear()
        timer = asyncio.get_running_loop().time
        busy_since = timer()
        most_bytes = execution.stored_bytes + _COMMIT_AFTER_BYTES
        most_events = len(stream.pending) + _COMMIT_AFTER_EVENTS
        while True:
            now = clock.now()
            stream.record(bookkeeping(execution, plan, now, chance))
            visit = None if self.worker.stopping else next_visit(execution, deferred)
            if visit is None:
                break
            station = self._program.stations[visit.place]
            full = execution.stored_bytes > most_bytes or len(stream.pending) > most_events
            # A permit is a write, which on SQLite would wait for this run's own transaction.
            if full or (self._in_transaction and station.has_limits):
                self._bell.ring()
                deferred.add(visit.id)
                break
            if gated and not await admission.admits_run(execution, visit):
                deferred.update(execution.startable_visits)
                admission.refusals |= dict.fromkeys(deferred, admission.refusals[visit.id])
            elif station.node.traits.shape != "act":
                await self._step_inside(stream, station, visit, now)
            elif not await self._attempt(stream, station, visit, now):
                deferred.add(visit.id)
            if timer() - busy_since > _YIELD_AFTER_SECONDS:
                await asyncio.sleep(0)
                busy_since = timer()
        admission.end_turn()
        if gated and not (execution.open_attempts or deferred or admission.lingering):
            admission.end_drive()  # what is left needs no place
        if (execution.probes or execution.untold) and not self.worker.aborted:
            self._inquiries.stage(stream, clock.now())
        stream.report_to_parent()
        if execution.open_attempts or (execution.has_errands and not self.worker.aborted):
            return
        # A handler that lingers here must block its retry, so the run stays while one could come.
        lingers = admission.lingering and not execution.at_rest
        needed = deferred - admission.refusals.keys() or lingers or self._inquiries.count
        if self.worker.stopping or not needed:
            stream.record((ExecutionReleased(),))
            if admission.refusals and not needed:
                self._park_at_a_gate(stream)

    def _park_at_a_gate(self, stream: Stream) -> None:
        gate, *others = dict.fromkeys(self._admission.refusals.values())
        due = stream.execution.next_deadline
        if others:
            # Each look costs a commit, so they get rarer as the wait gets longer.
            now, visits = self._ports.clock.now(), stream.execution.visits
            waited = now - max(visits[each].started_at for each in self._admission.refusals)
            due = min(due or math.inf, now + max(_ASK_OTHER_GATES_SECONDS, waited))
        stream.blocked = gate, due

    def launch(self) -> Call | None:
        """Call the handlers whose attempts are now stored. A transactional one is returned."""
        staged, self._staged = self._staged, []
        self._never_called.clear()
        self._claiming = self._in_transaction = False
        if self._inquiries.count:
            self._inquiries.launch()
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
            self._in_transaction = True
            return report, transaction
        await transaction.roll_back()
        return report, None

    def start_over(self) -> None:
        """The stream was thrown away. Forget whatever rested on events that were not stored."""
        for call in self._staged:
            self._never_called.add(call.attempt.id)
            self._admission.ended(call)
        self._staged, self._in_step, self._admission.transacting = [], False, False
        self._in_transaction = False
        self._inquiries.forget_staged()
        for call in list(self._flying.values()):
            if call.attempt.effect == "pure":
                call.give_up(None)
        self._admission.end_turn()

    def abort(self) -> None:
        for call in list(self._flying.values()):
            call.give_up(Lost())
        self._inquiries.abort()

    def stand_down(self) -> None:
        self._admission.end_turn()
        if not (self._flying or self._admission.lingering):
            self._admission.end_drive()

    def retire(self) -> None:
        self.start_over()
        self._admission.end_drive()

    def _take_charge(self, stream: Stream, now: float) -> None:
        execution = stream.execution
        if execution.owner != self.worker.id:
            self._claiming = stream.version > 0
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

    async def _attempt(self, stream: Stream, station: Station, visit: Visit, now: float) -> bool:
        """Record the visit's next attempt, or the failure to prepare it. False if deferred."""
        execution, node = stream.execution, station.node
        unit, positions = visit.next_unit()
        inputs, params, failures = station.prepare(stream.lineage, visit, positions)
        gates = None
        if station.has_limits and not failures:
            try:
                gates = station.gates(stream.lineage, visit, inputs)
            except ItemFailed as error:
                failures = dict.fromkeys(positions, error.at(station.key))
        if failures:
            stream.record((UnitRejected(visit.id, unit, failures),))
            return True
        effect = station.effect_for(params)
        suspect = unit in visit.units and visit.units[unit].crashes >= SUSPECTED_AFTER_CRASHES
        if not self._admission.admits(station, visit, unit, effect, suspect):
            return False
        permit = None
        if gates and not (
            permit := await self._admission.permit_for(gates, station, visit, suspect)
        ):
            return False
        number, given = execution.next_attempt, params if node.traits.batch else params[0]
        probing = station.probing(effect, given, now) if node.probe else (False, None)
        stream.record((AttemptStarted(number, visit.id, unit, effect, now, *probing),))
        attempt, timeout = execution.attempts[number], station.timeout_seconds
        if effect == "transactional":
            self._admission.transacting = True
            timeout = min(timeout or float("inf"), self.worker.lease.seconds / 2)
        tries = visit.units[unit].tries
        context = ActionContext(execution.charter, station.key, inputs, attempt, tries, timeout)
        call = Call(attempt, station, inputs, given, context, self._on_report)
        call.permit, call.suspect = permit, suspect
        # If it kills this worker, the next must be able to see that, and then which it was.
        if effect == "pure" and not (self._claiming or execution.shaken):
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
            self._post(ReportResult(call.attempt.id, report), call.attempt.effect != "pure")
        self._bell.ring()


def failed_transaction(call: Call, error: Exception) -> Report:
    message = storable(f"its transaction failed: {root_cause(error)}")
    return Doubtful(Failure("unavailable", call.station.key, message, retryable=True))
