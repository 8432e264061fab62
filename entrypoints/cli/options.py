"""Arguments that several commands take, and reading the JSON that they hold or point to."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...adapters.documents.files import read_input, read_value
from ...adapters.documents.text import read_stream, read_text
from ...application.opening import admit_input
from ...domain import limits
from ...domain.refusals import InvalidInput
from ...domain.values import Json

_INLINE_JSON = re.compile(r'\s*([{\["]|(-?[\d.]+|true|false|null)?\s*$)')

File = Annotated[Path, typer.Argument(metavar="FILE", help="A definition, in YAML or JSON.")]
Workflow = Annotated[str, typer.Argument(metavar="WORKFLOW")]
OfWorkflow = Annotated[str | None, typer.Option(metavar="NAME")]
RunId = Annotated[str, typer.Argument(metavar="RUN")]
WaitId = Annotated[str, typer.Argument(metavar="WAIT", help="Or a run that has only one.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="For the record.")]
Payload = Annotated[str | None, typer.Option(metavar="JSON_OR_PATH", help="A JSON object.")]


def given_items(written: str | None) -> Json:
    """What --input says, refused here so that the message can name its file."""
    if written is None:
        return None
    text, source = _text_of(written, "--input")
    items = read_input(text, source)
    try:
        admit_input(items)
    except InvalidInput as refused:
        raise type(refused)(f"{source}: {refused}") from None
    return items


def given_value(written: str | None, option: str) -> Json:
    return None if written is None else read_value(*_text_of(written, option))


def _text_of(written: str, option: str) -> tuple[str, str]:
    """The JSON that an option holds or points to, and what to call it in a message."""
    if written == "-":
        return read_stream(sys.stdin.buffer, "stdin", limits.ANSWER_BYTES), "stdin"
    if _INLINE_JSON.match(written):
        return written, option
    return read_text(Path(written), limits.ANSWER_BYTES), written
