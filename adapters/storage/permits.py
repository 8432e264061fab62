"""The Permits port on a SQL database. A permit is a row, and a gate is a count of rows."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

import sqlalchemy as sa

from ...application.ports import Request
from ...domain.definition.quotas import Gate
from .database import Database

# A run that was woken and has not come, perhaps for want of a worker, stops holding its place.
_KEEPS_ITS_PLACE_SECONDS = 5.0
_GATES_IN_A_SWEEP = 100


class SqlPermits:
    def __init__(self, database: Database) -> None:
        self._database, tables = database, database.tables
        self._table, permits, runs, workers = (
            tables.permits,
            tables.permits.c,
            tables.runs.c,
            tables.workers.c,
        )
        now, me = sa.bindparam("now", type_=sa.Double), sa.bindparam("me", type_=sa.Text)
        alive = permits.worker.in_(sa.select(workers.id).where(workers.expires_at > database.now))
        self._usage = sa.select(sa.func.count(), sa.func.min(permits.expires_at)).where(
            permits.name == sa.bindparam("name"), alive | (permits.expires_at > now)
        )
        listed = database.among(permits.id, "ids")
        self._give_back = (
            sa.delete(self._table).where(permits.worker == me, listed).returning(permits.gate)
        )
        stray = (permits.worker == me) & ~listed.self_group()
        self._waste = (permits.worker.is_not(None) & (stray | ~alive)) | (permits.expires_at <= now)
        at_gate = runs.blocked_on == sa.bindparam("gate")
        lower = sa.select(runs.priority).where(at_gate, runs.priority < sa.bindparam("below"))
        self._top_priority = lower.order_by(runs.priority.desc()).limit(1)
        priority = sa.bindparam("priority", type_=sa.Integer)
        self._waiters = (
            sa.select(runs.id, runs.due_at)
            # With `=`, PostgreSQL may choose to read all runs in the order of their ids.
            .where(at_gate, runs.priority.between(priority, priority))
            .where(runs.due_at.is_(None) | (runs.due_at > now - _KEEPS_ITS_PLACE_SECONDS))
            .order_by(runs.priority, runs.id)
            .limit(sa.bindparam("most"))
        )
        blocked = sa.update(tables.runs).where(
            runs.id == sa.bindparam("run"), runs.blocked_on.is_not(None)
        )
        self._make_due = blocked.values(due_at=sa.bindparam("at"))
        self._unblock = blocked.values(blocked_on=None, due_at=runs.created_at)
        self._next_gate = sa.select(sa.func.min(runs.blocked_on)).where(
            runs.blocked_on > sa.bindparam("gate")
        )
        self._swept_up_to = ""

    async def exchange(
        self, worker: str, give_back: Sequence[str], request: Request | None, now: float
    ) -> tuple[Gate | None, bool]:
        def exchange(connection: sa.Connection) -> tuple[Gate | None, bool]:
            freed = connection.scalars(self._give_back, {"me": worker, "ids": list(give_back)})
            changed = set(map(Gate.parse, freed))
            refused = self._grant(connection, worker, request, now) if request else None
            # Each run through a rate's gate sets the alarm for the next.
            changed.update(gate for gate in (request.gates if request else ()) if gate.per_seconds)
            return refused, self._wake_at(changed, now, connection)

        return await self._database.write(exchange, repeatable=False)

    async def wake(self, gate: Gate, now: float) -> bool:
        return await self._database.write(partial(self._wake_at, [gate], now))

    async def sweep(self, worker: str, held: Collection[str], now: float) -> bool:
        values = {"me": worker, "ids": list(held), "now": now}

        def look(connection: sa.Connection) -> tuple[bool, list[Gate]]:
            waste = connection.scalar(sa.select(sa.exists().where(self._waste)), values)
            gates = self._gates_with_waiters(connection)
            return bool(waste), [gate for gate in gates if self._to_wake(connection, gate, now)]

        def mend(connection: sa.Connection) -> bool:
            connection.execute(sa.delete(self._table).where(self._waste), values)
            return self._wake_at(gates, now, connection)

        # Looking first keeps an idle worker away from SQLite's write lock.
        waste, gates = await self._database.read(look)
        return bool(waste or gates) and await self._database.write(mend)

    def _grant(
        self, connection: sa.Connection, worker: str, request: Request, now: float
    ) -> Gate | None:
        gates = sorted(request.gates, key=lambda gate: gate.name)  # so that locks cannot cross
        for gate in gates:
            if not self._database.is_sqlite:
                connection.execute(
                    sa.select(sa.func.pg_advisory_xact_lock(int(gate.name[:15], 16)))
                )
            room, _ = self._room(connection, gate, now)
            rank = (-request.priority, request.run)
            waiters = self._first_waiters(connection, gate, room, now)
            if sum((-priority, run) < rank for priority, run, _ in waiters) >= room:
                return gate
        rows = [
            {
                "name": gate.name,
                "id": request.permit,
                "gate": str(gate),
                "worker": None if gate.per_seconds else worker,
                "expires_at": gate.per_seconds and now + gate.per_seconds,
            }
            for gate in gates
        ]
        connection.execute(sa.insert(self._table), rows)
        connection.execute(self._unblock, {"run": request.run})
        return None

    def _room(self, connection: sa.Connection, gate: Gate, now: float) -> tuple[int, float | None]:
        """How many more may pass now, and for a rate, when there will be room for another."""
        used, next_expiry = connection.execute(self._usage, {"name": gate.name, "now": now}).one()
        return max(gate.count - used, 0), next_expiry

    def _first_waiters(
        self, connection: sa.Connection, gate: Gate, most: int, now: float
    ) -> list[tuple[int, str, float | None]]:
        found: list[tuple[int, str, float | None]] = []
        values: dict[str, object] = {"gate": str(gate), "now": now, "below": 2**30}
        while (
            len(found) < most and (top := connection.scalar(self._top_priority, values)) is not None
        ):
            values |= {"below": top, "priority": top, "most": most - len(found)}
            found += (
                (top, row.id, row.due_at) for row in connection.execute(self._waiters, values)
            )
        return found

    def _to_wake(
        self, connection: sa.Connection, gate: Gate, now: float
    ) -> list[dict[str, object]]:
        room, next_expiry = self._room(connection, gate, now)
        times = [now] * room + ([] if next_expiry is None else [next_expiry])
        waiters = self._first_waiters(connection, gate, len(times), now)
        return [
            {"run": run, "at": at}
            for (_, run, due_at), at in zip(waiters, times, strict=False)
            if due_at is None or due_at > at
        ]

    def _wake_at(self, gates: Iterable[Gate], now: float, connection: sa.Connection) -> bool:
        if woken := [each for gate in gates for each in self._to_wake(connection, gate, now)]:
            connection.execute(self._make_due, woken)
        return bool(woken)

    def _gates_with_waiters(self, connection: sa.Connection) -> list[Gate]:
        """Where there are very many, each sweep goes on from where the last one stopped."""
        gates: list[Gate] = []
        while len(gates) < _GATES_IN_A_SWEEP:
            self._swept_up_to = (
                connection.scalar(self._next_gate, {"gate": self._swept_up_to}) or ""
            )
            if not self._swept_up_to:
                break
            gates.append(Gate.parse(self._swept_up_to))
        return gates
