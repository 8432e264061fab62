"""Sending wake-ups from a thread of their own, so that no commit waits for Redis."""

import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue

_MOST_WAITING = 100


class Outbox:
    def __init__(self, send: Callable[[Sequence[str]], None]) -> None:
        self._send = send
        self._lock = threading.Lock()
        self._open: tuple[SimpleQueue[str | None], threading.Thread] | None = None

    def put(self, wake_up: str) -> None:
        """From any thread. While Redis hangs, the excess is dropped."""
        with self._lock:
            if self._open is None:
                waiting: SimpleQueue[str | None] = SimpleQueue()
                thread = threading.Thread(
                    target=self._work, args=[waiting], name="enactor-send", daemon=True
                )
                thread.start()
                self._open = waiting, thread
            if self._open[0].qsize() < _MOST_WAITING:
                self._open[0].put(wake_up)

    def close(self, patience_seconds: float) -> None:
        """Wait for what is left to go, since the process may be about to end. It can be reused."""
        with self._lock:
            closing, self._open = self._open, None
        if closing:
            closing[0].put(None)
            closing[1].join(patience_seconds)

    def _work(self, waiting: SimpleQueue[str | None]) -> None:
        while True:
            taken = [waiting.get(), *(waiting.get() for _ in range(waiting.qsize()))]
            if wake_ups := [each for each in taken if each is not None]:
                # One that names no run stands for any, and so for the others too.
                self._send(" ".join(wake_ups).split() if all(wake_ups) else ())
            if None in taken:
                return
