"""JSON and JSON Lines, with no duplicate keys and no numbers that would change."""

import json
import re
from collections.abc import Iterator
from typing import NoReturn

from ...domain import limits
from ...domain.values import Json, JsonObject
from .numbers import read_float, read_int
from .text import FENCED, Unreadable

_GAP = re.compile(r"[\s\ufeff]*")
_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[{}]|-?[\d.]+(?:[eE][+-]?\d+)?|-?Infinity|NaN')


def read_values(text: str) -> Iterator[tuple[int, Json]]:
    """Each top-level value with the line that it starts on: one for JSON, many for JSON Lines."""
    position, line, counted = 0, 1, 0
    while (position := _skip_gap(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            message = f"not valid JSON at column {error.colno}: {_in_words(error)}"
            if error.colno == 1 and error.lineno > line and text[error.pos : error.pos + 1] in "{":
                # In JSON Lines, a line that was cut short is noticed only on the next one.
                message += f"; the value from line {line} is not closed"
            raise Unreadable(error.lineno, message) from None
        except ValueError as error:
            raise Unreadable(_line_of_refusal(text, position), str(error)) from None
        except RecursionError:
            message = f"it is nested deeper than the limit of {limits.NESTING} levels"
            raise Unreadable(line, message) from None
        yield line, value


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _in_words(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 2]
    # Python 3.13 names it, and points at the comma; older ones point at the bracket.
    if "trailing comma" in error.msg or (before.endswith(",") and after[:1] in ("}", "]")):
        return "remove the comma before the closing bracket"
    if after == "``":
        return FENCED
    if after in ("//", "/*"):
        return "JSON cannot hold comments"
    if after[:1] in ("'", "\u201c", "\u201d"):
        return 'JSON needs straight double quotes: "'
    return re.sub(r"( starting)? at$", "", error.msg[0].lower() + error.msg[1:])


def _object(pairs: list[tuple[str, Json]]) -> JsonObject:
    result = dict(pairs)
    if len(result) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is written twice")
            seen.add(key)
    return result


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=read_float, parse_int=read_int, parse_constant=_constant
)


def _line_of_refusal(text: str, start: int) -> int:
    """The decoder's hooks are not told where they are, so go over the text again to find out."""
    objects: list[tuple[set[str], list[int]]] = []
    for token in _TOKEN.finditer(text, start):
        written, at = token[0], None
        if written == "{":
            objects.append((set(), []))
        elif written == "}":
            at = next(iter(objects.pop()[1]), None)
        elif token[2]:
            (keys, repeats), key = objects[-1], json.loads(token[1])
            repeats += [token.start()] if key in keys else []
            keys.add(key)
        elif not token[1]:
            try:
                _DECODER.decode(written)
            except ValueError:
                at = token.start()
        if at is not None:
            return text.count("\n", 0, at) + 1
    return text.count("\n", 0, start) + 1
