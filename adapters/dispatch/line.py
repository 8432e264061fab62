"""One database's wake-ups on Redis. Every call here blocks.

A wake-up is a Dramatiq message, which one worker gets, and a chime on a channel, which all hear.
The chime says when to fetch, where Dramatiq's own workers poll and so are either slow or busy.
"""

from collections.abc import Sequence
from typing import Any

import redis
from dramatiq import Message
from dramatiq.brokers.redis import RedisBroker

_QUEUE = "wake-ups"
_ACTOR = "enactor.wake"
_PREFETCH = 256
_LISTEN_SECONDS = 1.0


class Line:
    def __init__(self, client: redis.Redis, database_id: str) -> None:
        self.client, self.channel = client, f"enactor:{database_id}"
        # Private, since the global broker and its middleware are the host's.
        untyped: Any = RedisBroker
        self.broker: RedisBroker = untyped(client=client, namespace=self.channel, middleware=[])

    def send(self, run_ids: Sequence[str]) -> None:
        # Messages must not pile up while no worker runs. One that starts looks for work anyway.
        if self.client.pubsub_numsub(self.channel)[0][1]:
            self.broker.enqueue(Message(_QUEUE, _ACTOR, tuple(run_ids), {}, {}))
            self.client.publish(self.channel, "")


class Receiver:
    def __init__(self, line: Line) -> None:
        self._broker, self._channel = line.broker, line.channel
        client: Any = line.client
        self._chimes = client.pubsub()
        self._consumer = line.broker.consume(_QUEUE, _PREFETCH, timeout=0)

    def subscribe(self) -> None:
        self._chimes.subscribe(self._channel)

    def receive(self) -> list[Sequence[str]] | None:
        """The messages that this worker won after a chime, or None if there was no chime.

        Redis's word that the subscription has begun counts as one, for whatever came before.
        """
        if self._chimes.get_message(timeout=_LISTEN_SECONDS) is None:
            return None
        for _ in range(_PREFETCH):  # one fetch answers all that have sounded
            if self._chimes.get_message() is None:
                break
        won: list[Sequence[str]] = []
        try:
            while len(won) < _PREFETCH and (message := next(self._consumer)) is not None:
                self._consumer.ack(message)  # at once: the database remembers the work
                won.append([str(run_id) for run_id in message.args])
        except redis.RedisError:
            raise
        except Exception:
            # Unreadable, as when a host has set another encoder. It would come back for ever.
            self._broker.flush(_QUEUE)
            won.append(())
        return won

    def close(self) -> None:
        self._chimes.close()
