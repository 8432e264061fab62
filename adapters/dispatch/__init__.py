"""Wake-ups through Dramatiq on Redis. Only this folder imports either, and only when asked."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...domain.refusals import InvalidInput


@contextmanager
def needing_the_extra() -> Iterator[None]:
    """Put this around an import from the folder."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in ("dramatiq", "redis"):
            raise
        raise InvalidInput(
            "Dramatiq with Redis is not installed: pip install 'enactor[dramatiq]'"
        ) from None
