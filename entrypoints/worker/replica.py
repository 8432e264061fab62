"""An engine of our own with a host's nodes, hooks and settings, whichever face the host's has."""

from typing import Any, TypeVar

from ..library.base import EngineBase

_E = TypeVar("_E", bound=EngineBase)


def replica(face: type[_E], host: EngineBase | None, **overrides: Any) -> _E:
    """`overrides` are settings, `db` among them. One that is None overrides nothing."""
    options = host.settings.model_dump() if host else {}
    options |= {name: value for name, value in overrides.items() if value is not None}
    engine = face(options.pop("db", None), **options)
    if host:
        engine.take_after(host)
    return engine
