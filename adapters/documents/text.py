"""Reading a file's text."""

from pathlib import Path

from ...domain import limits
from ...domain.refusals import InvalidInput, LimitExceeded


class Unreadable(Exception):
    """Text that is not the YAML or JSON that it should be."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None
    except ValueError:
        raise InvalidInput(f"{path}: it is not UTF-8 text; save it as UTF-8") from None
    if len(text) > max_bytes:
        raise LimitExceeded(f"{path}: it is over the limit of {limits.in_mib(max_bytes)}")
    return text
