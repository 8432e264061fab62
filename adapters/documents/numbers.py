"""Numbers in files, which must come out as they went in."""

from decimal import Decimal
from math import isfinite

from ...domain import limits

_FLOAT_DIGITS = 17


def read_int(written: str) -> int:
    if len(written.lstrip("+-")) > limits.INTEGER_DIGITS:
        raise ValueError(f"an integer has more than {limits.INTEGER_DIGITS:,} digits")
    return int(written)


def read_float(written: str) -> float:
    value = float(written)
    if len(written) > _FLOAT_DIGITS or not (value and isfinite(value)):
        digits = written.lower().partition("e")[0].lstrip("+-").replace(".", "").strip("0")
        rounded = len(digits) > _FLOAT_DIGITS and isfinite(value) and Decimal(written) != value
        if rounded or not isfinite(value) or (digits and not value):
            raise ValueError(f"the number {written:.40} cannot be kept exactly; quote it as text")
    return value
