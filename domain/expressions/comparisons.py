"""What each operator of a condition means. One that cannot answer raises; it never says false."""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal

from ..failures import ItemFailed
from ..values import Json, kind_of
from .templates import as_text

Fold = Callable[[str], str]

_NUMERIC_TEXT = re.compile(r"\s*[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,4})?\s*")
# Only the accents of alphabets: in other scripts a combining mark makes a different letter.
_ACCENTS = re.compile("[\u0300-\u036f]")


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def folded(text: str) -> str:
    return without_accents(text.casefold())


def equal(left: Json, right: Json, fold: Fold) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return fold(left) == fold(right)
    if isinstance(left, list) and isinstance(right, list):
        pairs = zip(left, right, strict=False)
        return len(left) == len(right) and all(equal(a, b, fold) for a, b in pairs)
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(left[k], right[k], fold) for k in left)
    if (number := as_number(left)) is not None:
        return number == as_number(right)
    return left is right  # true, false and null equal only themselves


def contains(whole: Json, part: Json, fold: Fold) -> bool:
    if isinstance(whole, list):
        return any(equal(member, part, fold) for member in whole)
    if isinstance(whole, dict):
        return any(equal(key, part, fold) for key in whole)
    return fold(text_of(part)) in fold(text_of(whole))


def compare(left: Json, right: Json, fold: Fold) -> int:
    """Negative, zero or positive, as `left` comes before, with or after `right`."""
    if type(left) is type(right) is int:
        return left - right
    a: Json = as_number(left)
    b: Json = as_number(right)
    if a is None or b is None:
        if not (isinstance(left, str) and isinstance(right, str)):
            raise ItemFailed("error", f"cannot order {shown(left)} and {shown(right)}")
        a, b = as_instant(left), as_instant(right)
        if a is None or b is None:
            a, b = fold(left), fold(right)
    return int(a > b) - int(a < b)


def is_empty(value: Json) -> bool:
    return value is None or value in ("", [], {})


def text_of(value: Json) -> str:
    if type(value) in (str, int, float):
        return as_text(value)
    raise ItemFailed("error", f"needs text, not {kind_of(value)}")


def as_number(value: Json) -> Decimal | None:
    kind = type(value)
    if kind is int or kind is float or (kind is str and _NUMERIC_TEXT.fullmatch(value)):
        return Decimal(str(value))  # by way of text, so that 0.1 equals "0.1"
    return None


def as_instant(text: str) -> datetime | None:
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        return None
    return instant if instant.tzinfo else None


def shown(value: Json) -> str:
    return f"{value!r:.40}" if type(value) in (str, int, float) else kind_of(value)
