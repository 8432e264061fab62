"""The garbage collector of a process that is ours. In a host's process it is left alone."""

import gc

# Enough for a batch of runs to end, and so be freed, before a collection would walk them.
_YOUNG_OBJECTS = 50_000


def tune_collector() -> None:
    """With the defaults, collecting takes a seventh of a busy worker's time."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
