"""What attempts have used up, such as tokens or money.

Amounts are whole billionths, so that sums of money are exact.
"""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import TypeAlias

from . import limits
from .events import Event, event
from .refusals import InvalidInput

Usage: TypeAlias = dict[str, int]
BILLION = 10**9

_UNIT = re.compile(r"[A-Za-z][\w.-]{0,63}", re.ASCII)


@event("attempt.usage_recorded")
class UsageRecorded(Event):
    attempt: int
    usage: Usage
    at: float


def read_usage(amounts: object) -> Usage:
    """Zeros are left out."""
    if not isinstance(amounts, Mapping) or len(amounts) > limits.USAGE_UNITS:
        raise InvalidInput(f"usage maps up to {limits.USAGE_UNITS} units to their amounts")
    usage = {}
    for unit, amount in amounts.items():
        if not (isinstance(unit, str) and _UNIT.fullmatch(unit)):
            raise InvalidInput(f"{unit!r:.80} cannot name a unit; write it like 'tokens' or 'usd'")
        is_number = isinstance(amount, int | float | Decimal) and not isinstance(amount, bool)
        if not (is_number and amount == amount and 0 <= amount <= limits.USAGE_AMOUNT):
            raise InvalidInput(f"{unit} must be a number from 0 to {limits.USAGE_AMOUNT:,}")
        usage[unit] = round(Decimal(str(amount)) * BILLION)
    return {unit: amount for unit, amount in usage.items() if amount}


def added(one: Usage, other: Usage) -> Usage:
    return {unit: one.get(unit, 0) + other.get(unit, 0) for unit in one | other}


def beyond(total: Usage, recorded: Usage) -> Usage:
    """An attempt always reports its total, so a report that comes twice adds nothing."""
    more = {unit: amount - recorded.get(unit, 0) for unit, amount in total.items()}
    return {unit: amount for unit, amount in more.items() if amount > 0}


def in_units(usage: Usage) -> dict[str, int | float]:
    return {
        unit: amount / BILLION if amount % BILLION else amount // BILLION
        for unit, amount in sorted(usage.items())
    }
