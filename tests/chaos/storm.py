"""Starting the runs in batches, with one fault in the middle of each."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from chaos.app import BACKOFF_SECONDS, LEASE_SECONDS, TIMEOUT_SECONDS
from enactor import StorageUnavailable
from support.waiting import until

STALL_SECONDS = 2 * (LEASE_SECONDS + TIMEOUT_SECONDS + BACKOFF_SECONDS)
OUTAGE_SECONDS = 1.5 * LEASE_SECONDS
KILL, STALL = "SIGKILL", f"SIGSTOP for {STALL_SECONDS:g} s"
FLUSH, REDIS_CRASH = "Redis flush", "Redis crash"
POSTGRES_CRASH = f"PostgreSQL crash, down for {OUTAGE_SECONDS:g} s"

_PATIENCE_SECONDS = 5
_PROGRESS_EVERY = 25


class Storm:
    def __init__(self, client, fleet, postgres, redis, ask_witness, chance):
        self._client, self._fleet, self._postgres, self._redis = client, fleet, postgres, redis
        self._ask_witness, self._chance = ask_witness, chance
        self.inflicted = Counter()
        self.hit_at_work = 0

    def blow(self, orders, faults):
        """Gives each order's run id, as the engine acknowledged it."""
        self._chance.shuffle(faults)
        starts = {}
        with ThreadPoolExecutor(8) as callers:
            for number, fault in enumerate(faults):
                until(self._fleet.ready, 120)
                self._ask_witness("recent_callers")
                for order in range(number, orders, len(faults)):
                    starts[order] = callers.submit(self._start, order)
                self._inflict(fault, self._victim())
                self.inflicted[fault] += 1
                if (number + 1) % _PROGRESS_EVERY == 0:
                    print(f"{number + 1} of {len(faults)} faults", flush=True)
        self._fleet.wait_out_stalls()
        return {order: start.result() for order, start in starts.items()}

    def _start(self, order):
        def acknowledged():
            with suppress(StorageUnavailable):
                return self._client.start("order", {"order": order}, command_id=str(order)).id

        return until(acknowledged, 120)

    def _victim(self):
        """A worker that has just performed an effect or, if none does, any."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if busy := sorted(set(self._ask_witness("recent_callers")) & set(self._fleet.ready())):
                self.hit_at_work += 1
                return self._chance.choice(busy)
            time.sleep(0.01)
        return self._chance.choice(self._fleet.ready())

    def _inflict(self, fault, pid):
        if fault == KILL:
            self._fleet.kill(pid)
        elif fault == STALL:
            self._fleet.stall(pid, STALL_SECONDS)
        elif fault == FLUSH:
            self._redis.client.flushall()
        else:
            server = self._postgres if fault == POSTGRES_CRASH else self._redis
            server.stop()  # with no shutdown, so PostgreSQL recovers from its log
            time.sleep(OUTAGE_SECONDS)
            server.start()
