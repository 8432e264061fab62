"""Readers of single settings. Each gives the value, or raises ValueError saying what it must be."""

import re
from collections.abc import Callable

from ..durations import to_seconds
from ..values import Json, kind_of

Reader = Callable[[Json], Json]


def of_type(kind: type) -> Reader:
    def read(value: Json) -> Json:
        if not isinstance(value, kind):
            raise ValueError(f"must be {kind_of(kind())}, not {kind_of(value)}")
        if value == "":
            raise ValueError("must not be empty")
        return value

    return read


def between(low: int, high: int, kind: type[int] | type[float] = int) -> Reader:
    def read(value: Json) -> Json:
        if isinstance(value, str) and re.fullmatch(r"-?\d{1,9}(\.\d+)?", value.strip()):
            value = float(value)
        if type(value) not in (int, float) or not low <= value <= high or kind(value) != value:
            whole = "whole " if kind is int else ""
            raise ValueError(f"must be a {whole}number from {low:,} to {high:,}")
        return kind(value)

    return read


def positive_duration(value: Json) -> float:
    if seconds := to_seconds(value):
        return seconds
    raise ValueError("must be longer than zero")
