"""Reading a file's text."""

from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import BinaryIO

from ...domain import limits
from ...domain.refusals import InvalidInput, LimitExceeded

FENCED = "remove the ``` lines, which are Markdown"


class Unreadable(Exception):
    """Text that is not the YAML or JSON that it should be."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            return read_stream(file, str(path), max_bytes)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_stream(stream: BinaryIO, source: str, max_bytes: int) -> str:
    if len(content := stream.read(max_bytes + 1)) > max_bytes:
        raise LimitExceeded(f"{source}: it is over the limit of {limits.in_mib(max_bytes)}")
    try:
        return TextIOWrapper(BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{source}:{line}: it is not UTF-8 text; save it as UTF-8") from None
