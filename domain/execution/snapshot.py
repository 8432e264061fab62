"""What an execution needs in order to go on, without what is only its history."""

from dataclasses import replace

from .state import Execution


def compacted(execution: Execution) -> Execution:
    """A state that decides as the whole one does. It shares its parts, so encode it at once."""
    attempts = {
        number: attempt
        for number, attempt in execution.attempts.items()
        if (known := execution.outcomes.get(number)) is None
        or known.verdict == "unknown"
        or known.asserted  # a late result may still contradict it
    }
    timed = {number for _, number in execution.deadlines}
    return replace(
        execution,
        whole=False,
        attempts=attempts,
        outcomes={
            number: each for number, each in execution.outcomes.items() if number in attempts
        },
        waitpoints={
            number: each
            for number, each in execution.waitpoints.items()
            if each.resolution is None or number in timed
        },
    )


def bulk(execution: Execution) -> int:
    """Roughly how many events' worth of work it is to write or read a snapshot."""
    return len(execution.items) + len(execution.visits) + execution.stored_bytes // 1024
