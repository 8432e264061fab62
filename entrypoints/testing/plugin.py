"""The pytest fixture. Installing the package is enough for pytest to find it."""

from collections.abc import Iterator

import pytest

from .rehearsal import Rehearsal


@pytest.fixture
def rehearsal() -> Iterator[Rehearsal]:
    """A running engine on an empty database, whose time passes only when it is told to."""
    with Rehearsal() as engine:
        yield engine
