"""Simulated processes, each with a real engine, and the choice of which goes on next."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from ....application.commit import Commit, StorageUnavailable
from ....application.core import Core
from ....application.nodes.catalog import Catalog
from ....application.nodes.contract import Node
from ....domain.commands import Caller
from ...library.async_engine import AsyncEngine
from ...library.wiring import Assembly
from .journal import WatchedJournal
from .ports import Greenlets, Noticeboard, ProcessClock, SeededEntropy, WakeUps
from .process import Moment, Process
from .record import Record

WORKERS = 2


class _Borrowed(Assembly):
    """A core of its own on the template's storage, which it must leave open."""

    def __init__(self, template: Assembly, core: Core) -> None:
        vars(self).update(vars(template), core=core)

    async def close(self) -> None:
        await self.core.close()


class Member(AsyncEngine):
    """An engine in a process of its own."""

    def __init__(self, cluster: "Cluster", name: str, *, works: bool) -> None:
        template, self._record = cluster.template, cluster.record
        database = self._record.database
        self.works = works
        self.process = Process(name, database.time, cluster.errors.append)
        self._journal = WatchedJournal(database.real, cluster.wake_ups.ring, self._witness)
        ports = replace(
            template.core.ports,
            journal=self._journal,
            noticeboard=Noticeboard(database),
            dispatcher=cluster.wake_ups,
            clock=ProcessClock(),
            entropy=cluster.entropy,
            threads=Greenlets(),
        )
        self._caller = Caller(template.settings.tenant, template.settings.actor)
        self._assembly = _Borrowed(template, Core(ports, Catalog(cluster.nodes)))
        if works:
            self.process.spawn(self._assembly.open())

    def kill(self) -> None:
        self.process.kill(self._journal.drop_connections())

    def _witness(self, commit: Commit) -> Callable[[], None]:
        for append in commit.appends[:1]:
            if (runner := self._assembly.core.runners.get(append.stream)) and runner._stream:
                live = runner._stream.execution
                return self._record.witness(self.process.name, live, append.version)
        return lambda: None


class Cluster:
    def __init__(
        self, template: Assembly, nodes: Sequence[Node], record: Record, seed: int
    ) -> None:
        self.template, self.nodes, self.record = template, nodes, record
        self.time, self.wake_ups, self.entropy = (
            record.database.time,
            WakeUps(),
            SeededEntropy(seed),
        )
        self.errors: list[str] = []
        self._random, self._numbers = random.Random(seed), count(1)
        self._leaving: dict[Member, Callable[[], bool]] = {}
        self.members = [self._new_member(works=False)]
        self.members += (self._new_member(works=True) for _ in range(WORKERS))

    @property
    def processes(self) -> list[Process]:
        return [each.process for each in (*self.members, *self._leaving)]

    def next_moment(self) -> Moment | None:
        self.run_until_idle()
        locked = self.record.database.lock.holder is not None
        moments = [
            moment
            for process in self.processes
            if not process.stalled
            for moment in process.moments
            if not (moment.held or (locked and moment.point == "write" and not process.cut_off))
        ]
        return self._random.choice(moments) if moments else None

    def release(self, moment: Moment, fault: Exception | None = None) -> None:
        if moment.process.cut_off and moment.needs_the_database:
            fault = StorageUnavailable("the database cannot be reached")
        if fault is None:
            moment.passed.set_result(None)
        else:
            moment.passed.set_exception(fault)
        moment.process.run_until_idle()

    def run_until_idle(self) -> None:
        for process in self.processes:
            if not process.stalled:
                process.run_until_idle()
        for member in [each for each, is_gone in self._leaving.items() if is_gone()]:
            del self._leaving[member]
            member.kill()

    def next_timer(self) -> float | None:
        timers = (each.next_timer() for each in self.processes if not each.stalled)
        return min(filter(None, timers), default=None)

    def crash(self, process: Process) -> None:
        member = self._replace(process)
        self._leaving.pop(member, None)
        member.kill()

    def shut_down(self, process: Process) -> None:
        """As a deploy does: the old one finishes what it can while the new one starts."""
        if (member := self._replace(process)) not in self._leaving:
            self._leaving[member] = process.spawn(member.close()).done

    def close(self) -> None:
        for member in (*self.members, *self._leaving):
            member.kill()

    def _replace(self, process: Process) -> Member:
        old = next(each for each in (*self.members, *self._leaving) if each.process is process)
        if old in self.members:
            self.members[self.members.index(old)] = self._new_member(works=old.works)
        return old

    def _new_member(self, *, works: bool) -> Member:
        return Member(self, f"worker {next(self._numbers)}" if works else "the app", works=works)
