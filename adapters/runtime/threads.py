"""Threads for blocking work.

The standard pool joins its threads at exit, so one handler that never returns would keep the
host's process alive for ever. These are daemons, and cost one hand-over less each way.
"""

import asyncio
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from queue import SimpleQueue
from typing import Any, TypeVar

_T = TypeVar("_T")
_Job = tuple[Callable[[], Any], asyncio.Future[Any]]


class ThreadPool:
    def __init__(self, name: str, most: int = sys.maxsize) -> None:
        self._name, self._most = name, most
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._threads = self._unfinished = 0
        self._lock = threading.Lock()

    def run(self, function: Callable[[], _T]) -> asyncio.Future[_T]:
        future: asyncio.Future[_T] = asyncio.get_running_loop().create_future()
        with self._lock:
            self._unfinished += 1
        if self._threads < min(self._unfinished, self._most):
            threading.Thread(
                target=self._work, args=[self._jobs], name=self._name, daemon=True
            ).start()
            self._threads += 1
        self._jobs.put((function, future))
        return future

    def close(self) -> None:
        """Let the threads end when their work does. The pool can be used again."""
        jobs, self._jobs = self._jobs, SimpleQueue()
        for _ in range(self._threads):
            jobs.put(None)
        self._threads = 0

    def _work(self, jobs: SimpleQueue[_Job | None]) -> None:
        while job := jobs.get():
            self._perform(*job)
            del job  # an idle thread must not keep the last run's items alive

    def _perform(self, function: Callable[[], Any], future: asyncio.Future[Any]) -> None:
        result = error = None
        try:
            result = Context().run(function)
        except Exception as raised:
            error = raised
        with self._lock:
            self._unfinished -= 1
        with suppress(RuntimeError):  # the loop has closed, so nobody is waiting
            future.get_loop().call_soon_threadsafe(_settle, future, result, error)


def _settle(future: asyncio.Future[Any], result: object, error: Exception | None) -> None:
    if future.done():
        return
    if error is None:
        future.set_result(result)
    else:
        future.set_exception(error)
