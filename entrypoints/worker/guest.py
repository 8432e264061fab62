"""A worker inside each process of the host's own `dramatiq` command."""

from collections.abc import Sequence
from typing import Any

from ...adapters.runtime.extras import needing
from ..library.base import EngineBase
from ..library.engine import Engine
from .replica import replica
from .service import Service


def install(engine: EngineBase, broker: Any = None, *, queues: Sequence[str] | None = None) -> None:
    """Have every worker process of this broker, by default the global one, work for the engine.

    The engine's actions are read when the process boots, so they may be registered after this call.
    """
    with needing("dramatiq"):
        from ...adapters.dispatch.hosting import Hosting

    Hosting(lambda: Service(replica(Engine, engine, worker=True, queues=queues))).add_to(broker)
