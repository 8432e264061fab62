"""Lengths of time as people write them: `90`, `5m`, `1h 30m`, `2 days`, `PT5M`."""

import re
from datetime import timedelta

from . import limits

_UNITS = {
    name: seconds
    for names, seconds in (
        ("ms millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3_600),
        ("d day days", 86_400),
        ("w week weeks", 604_800),
    )
    for name in names.split()
}
_NUMBER = r"\d{1,12}(?:\.\d{1,9})?"
_PART = re.compile(rf"({_NUMBER}) ?([a-z]+) ?")
_WORDS = re.compile(rf"(?:{_PART.pattern}){{1,6}}")
# Months and years are left out: they have no fixed length.
_ISO = re.compile(rf"p(?:{_NUMBER}[wd]){{0,2}}(?:t(?:{_NUMBER}[hms]){{1,3}})?")


def to_seconds(written: object) -> float:
    """Read a duration, or raise ValueError saying what one looks like."""
    seconds = _read(written)
    if seconds is None or not seconds >= 0:
        raise ValueError(f"{written!r} is not a duration; write it like 30s, 5m, 1h 30m or PT5M")
    if seconds > limits.DURATION_SECONDS:
        days = limits.DURATION_SECONDS // 86_400
        raise ValueError(f"{written!r} is over the limit of {days:,} days")
    return float(seconds)


def _read(written: object) -> float | None:
    if isinstance(written, timedelta):
        return written.total_seconds()
    if isinstance(written, int | float) and not isinstance(written, bool):
        return written
    if not isinstance(written, str):
        return None
    text = " ".join(written.lower().split())
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if _ISO.fullmatch(text):
        text = text[1:].replace("t", "")
    if not _WORDS.fullmatch(text):
        return None
    parts = _PART.findall(text)
    if any(unit not in _UNITS for _, unit in parts):
        return None
    return sum(float(amount) * _UNITS[unit] for amount, unit in parts)
