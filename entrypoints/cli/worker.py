"""The command that does nothing but work."""

import signal
from typing import Annotated

import typer

from ..library.engine import Engine
from ..worker.collector import tune_collector
from ..worker.logs import log_to_stderr
from ..worker.replica import replica
from ..worker.service import Service
from .output import answering
from .session import App, Db, import_engine

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

Queues = Annotated[
    list[str] | None,
    typer.Option("--queue", metavar="NAME", help="Take only this queue's runs. May be repeated."),
]
Redis = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Get wake-ups through Dramatiq. Default: ENACTOR_REDIS."),
]


def worker(app: App = None, db: Db = None, queues: Queues = None, redis: Redis = None) -> None:
    """Drive runs until SIGTERM or Ctrl-C, then let attempts finish and hand the rest over."""
    with answering(wants_json=False):
        host = import_engine(app) if app else None
        service = Service(
            replica(Engine, host, db=db, worker=True, queues=queues or None, redis=redis)
        )
        log_to_stderr()
        tune_collector()
        _stop_on_signal(service)
        service.start()
        service.join()


def _stop_on_signal(service: Service) -> None:
    def stop(*_: object) -> None:
        for each in _STOP_SIGNALS:  # a second one ends the process at once
            signal.signal(each, signal.SIG_DFL)
        service.stop()

    for each in _STOP_SIGNALS:
        signal.signal(each, stop)
