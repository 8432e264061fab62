"""The log of a process that is only a worker."""

import logging

from ...application.commit import StorageError

_FORMAT = "%(asctime)s %(levelname)s %(name)s[%(process)d] %(message)s"
_QUIET_SECONDS = 10.0


def log_to_stderr() -> None:
    """Whatever the host's module has configured stays as it is."""
    log = logging.getLogger("enactor")
    if not (logging.root.handlers or log.handlers):
        logging.basicConfig(format=_FORMAT)
        log.setLevel(log.level or logging.INFO)
    log.addFilter(Repeats())


class Repeats(logging.Filter):
    """In an outage every run and every duty fails over and over. Say so only now and then."""

    def __init__(self) -> None:
        super().__init__()
        self._last: dict[tuple[str, int], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        arguments = record.args if isinstance(record.args, tuple) else ()
        if not any(isinstance(each, StorageError) for each in arguments):
            return True
        place = record.pathname, record.lineno
        said_at, held_back = self._last.get(place, (0.0, 0))
        if 0 <= record.created - said_at < _QUIET_SECONDS:
            self._last[place] = said_at, held_back + 1
            return False
        self._last[place] = record.created, 0
        if held_back:
            record.msg = f"{record.msg} (and {held_back:,} more like it)"
        return True
