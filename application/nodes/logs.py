"""The log that a handler is given, which shows none of its run's secrets."""

import logging
from collections.abc import Callable
from contextlib import suppress

_HIDE = "_enactor_hide"
_log, _formatter = logging.getLogger("enactor.actions"), logging.Formatter()


def handlers_log(
    ids: dict[str, object], hide: Callable[[str], str]
) -> "logging.LoggerAdapter[logging.Logger]":
    return logging.LoggerAdapter(_log, {**ids, _HIDE: hide})


def _hide_secrets(record: logging.LogRecord) -> bool:
    """A record with nothing to hide keeps its template and its exception."""
    if hide := vars(record).pop(_HIDE, None):
        with suppress(Exception):  # a bad template is for logging to report, and fails no attempt
            if (hidden := hide(said := record.getMessage())) != said:
                record.msg, record.args = hidden, ()
        if record.exc_info:
            said = _formatter.formatException(record.exc_info)
            if (hidden := hide(said)) != said:
                record.exc_info, record.exc_text = None, hidden
    return True


_log.addFilter(_hide_secrets)
