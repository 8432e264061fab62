"""Use cases: looking at executions, waiting for them, and resuming a paused one."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import get_args

from ..domain.commands import Caller, check_identifier
from ..domain.execution import decide
from ..domain.execution.state import Execution, Status
from ..domain.execution.visit import Ruling
from ..domain.refusals import InvalidInput, NotFound, unknown
from ..domain.values import Json
from .commit import RunRow
from .core import Core
from .pipeline import Ticket
from .ports import RunFilter
from .views.run import run_summary, run_view
from .views.shapes import Run, RunSummary

MAX_PAGE = 1_000
_RUN_ID = re.compile(r"[0-9a-f]{32}")


async def row_of(core: Core, caller: Caller, run_id: str) -> RunRow:
    """Another tenant's run is no different from one that does not exist."""
    row = await core.ports.directory.run(run_id) if _is_run_id(run_id) else None
    if row is None or row.tenant != caller.tenant:
        raise core.runners.missing(run_id)
    return row


async def load(core: Core, caller: Caller, run_id: str, *, whole: bool) -> Execution:
    loaded = await core.ports.journal.execution(run_id, whole=whole) if _is_run_id(run_id) else None
    if loaded is None or loaded.state.charter.tenant != caller.tenant:
        raise core.runners.missing(run_id)
    return loaded.state


async def send(core: Core, ticket: Ticket, run_id: str, command: decide.Command) -> Run:
    """Have a command decided and stored, for a run that is known to be the caller's."""
    core.adopt(run_id)
    run = await core.runners.send(
        run_id,
        command,
        ticket.receipts(run_id),
        lambda execution: run_view(execution) if execution.whole else None,
        insistent=ticket.conflicts > 0,
    )
    return run or await GetRun(run_id).answer(core, ticket.caller)


def _is_run_id(value: object) -> bool:
    return isinstance(value, str) and _RUN_ID.fullmatch(value) is not None


@dataclass(frozen=True, slots=True)
class GetRun:
    run_id: str
    full: bool = False

    async def answer(self, core: Core, caller: Caller) -> Run:
        execution = await load(core, caller, self.run_id, whole=True)
        missing = await _missing_actions(core, execution)
        return await core.ports.threads.run(
            partial(run_view, execution, full=self.full, missing=missing)
        )


async def _missing_actions(core: Core, execution: Execution) -> list[str]:
    """What the best-equipped live worker lacks, for a run that none of them can take."""
    if execution.at_rest or core.is_driving(execution.charter.id):
        return []
    workers = await core.ports.leases.live_node_types()
    if core.runners.worker:
        workers.append(core.catalog.offered)
    needs = set(execution.charter.needs)
    lacking = min((sorted(needs - offered) for offered in workers), key=len, default=[])
    if lacking and execution.owner and await core.ports.leases.is_live(execution.owner):
        return []
    return lacking


@dataclass(slots=True)
class WaitForRun:
    run_id: str
    timeout_seconds: float | None

    async def answer(self, core: Core, caller: Caller) -> Run:
        if self.timeout_seconds is None:
            return await self._until_at_rest(core, caller)
        with suppress(TimeoutError):
            async with asyncio.timeout(self.timeout_seconds):
                return await self._until_at_rest(core, caller)
        return await GetRun(self.run_id).answer(core, caller)

    async def _until_at_rest(self, core: Core, caller: Caller) -> Run:
        run_id = self.run_id
        finished = core.watchers.just_finished.take(run_id) if _is_run_id(run_id) else None
        while finished is None or finished.charter.tenant != caller.tenant:
            with core.watchers.watching(str(run_id)) as watch:
                runner = core.runners.get(str(run_id))
                ours = runner is not None and runner.driving and runner.tenant == caller.tenant
                finished = await watch if ours or await self._is_moving(core, caller) else None
            if finished is None and (run := await GetRun(run_id).answer(core, caller)).at_rest:
                return run
        return run_view(finished)

    async def _is_moving(self, core: Core, caller: Caller) -> bool:
        try:
            row = await row_of(core, caller, self.run_id)
        except NotFound as missing:
            hint = "if it was started in a transaction, commit that before waiting"
            raise NotFound(f"{missing}; {hint}") from None
        core.adopt(row.id)
        if core.runners.worker and row.wakes_a_worker:
            core.runners.worker.look_for_work()
        return not row.at_rest


@dataclass(frozen=True, slots=True)
class ListRuns:
    wanted: RunFilter

    async def answer(self, core: Core, caller: Caller) -> list[RunSummary]:
        wanted = self.wanted
        if wanted.status is not None and wanted.status not in get_args(Status):
            raise InvalidInput(unknown("status", wanted.status, get_args(Status)))
        if not 1 <= wanted.limit <= MAX_PAGE:
            raise InvalidInput(f"limit must be from 1 to {MAX_PAGE:,}")
        if wanted.before is not None and not _is_run_id(wanted.before):
            raise InvalidInput("`before` must be the id of a run")
        if wanted.workflow is not None:
            check_identifier(wanted.workflow, "a workflow name")
        return [run_summary(row) for row in await core.ports.directory.runs(caller.tenant, wanted)]


@dataclass(frozen=True, slots=True)
class Resume:
    run_id: str
    ruling: Ruling

    def content(self) -> Json:
        return ["resume", self.run_id, self.ruling]

    async def carry_out(self, core: Core, ticket: Ticket) -> Run:
        if self.ruling not in get_args(Ruling):
            raise InvalidInput(unknown("choice", self.ruling, get_args(Ruling)))
        await row_of(core, ticket.caller, self.run_id)
        command = decide.Resume(self.ruling, ticket.caller.actor)
        return await send(core, ticket, self.run_id, command)

    async def recall(self, core: Core, caller: Caller, result: str) -> Run:
        return await GetRun(result).answer(core, caller)
