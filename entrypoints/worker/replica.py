"""An engine of our own with a host's nodes, hooks and settings, whichever face the host's has."""

from typing import Any

from ..library.base import EngineBase
from ..library.engine import Engine


def replica(host: EngineBase | None, **overrides: Any) -> Engine:
    """`overrides` are settings, `db` among them. One that is None overrides nothing."""
    options = host.settings.model_dump() if host else {}
    options |= {name: value for name, value in overrides.items() if value is not None}
    engine = Engine(options.pop("db", None), **options)
    if host:
        engine.take_after(host)
    return engine
