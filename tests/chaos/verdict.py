"""Holding what the engine says against what the witness saw."""

from chaos.app import STEPS


def judge(runs, stored, receipts):
    """Each promise, with the cases that break it.

    `runs` has each order's run, or None if it cannot be found; `stored` the ids of all runs.
    """
    found = {order: run for order, run in runs.items() if run}
    completed = {order: run for order, run in found.items() if run.status == "completed"}
    return {
        "effects that happened twice": [
            effect for effect, each in receipts.items() if len(each) > 1
        ],
        "runs lost": [f"order {order}" for order in runs.keys() - found.keys()],
        "runs that nobody started": sorted(set(stored) - {run.id for run in found.values()}),
        "runs not completed": [
            f"{run.id} is {run.status}: {run.error or run.unknown or ''}"
            for order, run in found.items()
            if order not in completed or run.unknown
        ],
        "results that the witness never gave": [
            f"{step} {order}"
            for order, run in completed.items()
            for step in STEPS
            if run.output[0][step]["receipt"] not in receipts.get(f"{step} {order}", ())
        ],
    }
