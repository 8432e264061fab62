"""Keeping the tokens of links out of a server's access log."""

import logging
import re

from ...domain.masking import MASK, masked

_HOOK = re.compile(r"(/hooks/+(?:[a-z]+/+)?)\S+")


class HideTokens(logging.Filter):
    """For the logger `uvicorn.access`, or any other whose arguments hold a request's path."""

    def filter(self, record: logging.LogRecord) -> bool:
        if isinstance(record.args, tuple):
            record.args = tuple(map(_hidden, record.args))
        return True


def _hidden(argument: object) -> object:
    return masked(_HOOK.sub(rf"\1{MASK}", argument)) if isinstance(argument, str) else argument
