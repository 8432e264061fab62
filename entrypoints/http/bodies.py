"""Reading a request's body: bounded, and exactly as it was written."""

import asyncio
from collections.abc import Mapping
from itertools import islice
from urllib.parse import parse_qsl

from ...adapters.documents.json_text import read_values
from ...adapters.documents.text import Unreadable
from ...domain.failures import Remedy
from ...domain.refusals import LimitExceeded
from ...domain.values import Json
from .mounting import Receive
from .problems import Malformed, TooLarge, Unsupported

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"

_UNDECLARED = ("", FORM, "text/plain")  # what `curl -d` and `fetch` call JSON unless told
_SLOW_CHARACTERS = 256 * 1024  # parsing more would hold up the runs that share the loop
_FORM_FIELDS = 1_000


def media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def is_json(media: str) -> bool:
    return media == JSON or media.endswith("+json")


async def read_text(headers: Mapping[str, str], receive: Receive, max_bytes: int) -> str:
    media = media_type(headers)
    if not (is_json(media) or media in _UNDECLARED):
        raise Unsupported("the body must be JSON", remedy=Remedy(f"Send it as {JSON}"))
    if headers.get("content-encoding", "identity").lower() != "identity":
        raise Unsupported("the body must not be compressed")
    announced = headers.get("content-length", "")
    _check_size(int(announced) if announced.isdecimal() else 0, max_bytes)
    content, more = bytearray(), True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Malformed("the body was cut short")
        content += message.get("body", b"")
        more = message.get("more_body", False)
        _check_size(len(content), max_bytes)
    try:
        return content.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise Malformed("the body is not UTF-8 text") from None


def _check_size(size_bytes: int, max_bytes: int) -> None:
    if size_bytes > max_bytes:
        raise TooLarge(f"the body is over the limit of {max_bytes:,} bytes")


async def parse_json(text: str) -> Json:
    """No body at all is an empty object."""
    if len(text) > _SLOW_CHARACTERS:
        return await asyncio.to_thread(_one_value, text)
    return _one_value(text)


def _one_value(text: str) -> Json:
    try:
        values = list(islice(read_values(text), 2))
    except Unreadable as error:
        refusal = LimitExceeded if isinstance(error.__context__, RecursionError) else Malformed
        raise refusal(f"the body, line {error.line}: {error}") from None
    if len(values) > 1:
        raise Malformed("the body holds several JSON values, not one")
    return values[0][1] if values else {}


def is_form(headers: Mapping[str, str], text: str) -> bool:
    return media_type(headers) == FORM and not text.startswith(("{", "["))


def parse_fields(text: str, what: str) -> dict[str, str]:
    """The fields of a form or a query."""
    try:
        pairs = parse_qsl(text, True, errors="strict", max_num_fields=_FORM_FIELDS)
    except ValueError:
        raise Malformed(f"{what} must be up to {_FORM_FIELDS:,} fields of UTF-8 text") from None
    fields: dict[str, str] = {}
    for name, value in pairs:
        if name in fields:
            raise Malformed(f"{what} has {name!r:.100} twice")
        fields[name] = value
    return fields
