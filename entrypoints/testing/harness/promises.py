"""The names of the invariants."""

from dataclasses import dataclass

NEVER_TWICE = "no effect happens twice"
RECORDED_FIRST = "every effect has an attempt on record"
NOTHING_LOST = "nothing acknowledged is lost"
REQUESTS_COUNT_ONCE = "a request counts at most once"
EVIDENCE = "no verdict without evidence"
COMES_TO_REST = "every run ends or is parked for a stated reason"
REPLAY = "replay equals live state"
REBUILD = "rebuilt tables equal live ones"
NO_ERRORS = "the engine raises no error of its own"


@dataclass
class Broken(Exception):
    """An invariant does not hold."""

    invariant: str
    how: str
