"""Immutable values for the hot path."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

_T = TypeVar("_T")


@dataclass_transform(frozen_default=True)
def frozen(cls: type[_T]) -> type[_T]:
    """A dataclass that the type checker keeps from being changed.

    Enforcing that at run time would triple the cost of making one, a tenth of every step.
    """
    return dataclass(slots=True)(cls)
