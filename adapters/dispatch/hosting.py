"""Living inside the worker processes of a host's own `dramatiq` command."""

from collections.abc import Callable
from typing import Protocol

import dramatiq
from dramatiq import Broker, Middleware, Worker


class Guest(Protocol):
    def start(self) -> None: ...

    def stop(self) -> None: ...

    def join(self) -> None: ...


class Hosting(Middleware):
    """Its hooks run only in a worker, so a web process that imports the same module has none."""

    def __init__(self, make_guest: Callable[[], Guest]) -> None:
        self._make_guest = make_guest
        self._guest: Guest | None = None

    def add_to(self, broker: Broker | None) -> None:
        (broker or dramatiq.get_broker()).add_middleware(self)

    def after_worker_boot(self, broker: Broker, worker: Worker) -> None:
        self._guest = self._make_guest()
        self._guest.start()

    def before_worker_shutdown(self, broker: Broker, worker: Worker) -> None:
        if self._guest:
            self._guest.stop()  # its attempts and the host's actors finish side by side

    def after_worker_shutdown(self, broker: Broker, worker: Worker) -> None:
        if self._guest:
            self._guest.join()
