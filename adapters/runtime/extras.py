"""Saying what to install when an optional part is asked for."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...domain.refusals import InvalidInput

_PACKAGES = {
    "dramatiq": ("dramatiq", "redis"),
    "http": ("litestar", "prometheus_client", "uvicorn"),
    "testing": ("hypothesis",),
}


class MissingExtra(InvalidInput, ImportError):
    pass


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Put this around an import that needs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (package := (error.name or "").partition(".")[0]) not in _PACKAGES[extra]:
            raise
        raise MissingExtra(f"this needs {package}: pip install 'enactor[{extra}]'") from None
