"""Keeping an engine's worker running until it is told to stop."""

import logging
import threading

from ...application.commit import StorageUnavailable
from ..library.engine import Engine

log = logging.getLogger("enactor")

_RETRY_SECONDS = 1.0


class Service:
    """It waits for a database that is down at the start. Later outages are the worker's affair."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="enactor-service", daemon=True)
        self._error: Exception | None = None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """It does not wait, so a signal handler may call it."""
        self._stopping.set()

    def join(self) -> None:
        """Wait until it has stopped, and raise whatever kept it from running."""
        self._thread.join()
        if self._error:
            raise self._error

    def _run(self) -> None:
        try:
            self._serve()
            log.info("worker stopped")
        except Exception as error:
            log.error("the worker cannot run: %s", error)
            self._error = error
        finally:
            self._engine.close()

    def _serve(self) -> None:
        engine = self._engine
        while not self._stopping.is_set():
            try:
                with engine:
                    log.info("worker started: %s", _describe(engine))
                    self._stopping.wait()
                    log.info("worker stopping: attempts have %g s to finish", engine.settings.grace)
            except StorageUnavailable as error:
                log.warning("waiting to start: %s", error)
                self._stopping.wait(_RETRY_SECONDS)


def _describe(engine: Engine) -> str:
    settings = engine.settings
    queues = ", ".join(settings.queues) or "all"
    channel = "Dramatiq" if settings.redis else "the database"
    return f"queues: {queues}; own nodes: {len(engine.registered())}; wake-ups through {channel}"
