"""Making a plot that breaks an invariant as short and as plain as it can be."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from .steps import Ask, AskAgain, Reach, Step, Strike
from .trial import Plot

_MOST_TRIES = 400


def shrink(plot: Plot, still_breaks: Callable[[Plot], bool]) -> Plot:
    tried: set[str] = set()
    while len(tried) < _MOST_TRIES:
        for simpler in _simpler(plot):
            if repr(simpler) not in tried:
                tried.add(repr(simpler))
                if still_breaks(simpler):
                    plot = simpler
                    break
        else:
            break
    return plot


def _simpler(plot: Plot) -> Iterator[Plot]:
    steps, size = plot.steps, len(plot.steps)
    while size := size // 2:
        for start in reversed(range(0, len(steps), size)):
            yield replace(plot, steps=steps[:start] + steps[start + size :])
    for at, step in enumerate(steps):
        for plainer in _plainer(step):
            yield replace(plot, steps=[*steps[:at], plainer, *steps[at + 1 :]])


def _plainer(step: Step) -> Iterator[Step]:
    if isinstance(step, Strike | Reach):
        yield from (
            replace(step, skip=skip)
            for skip in sorted({0, step.skip // 2, step.skip - 1} - {-1, step.skip})
        )
    if isinstance(step, Ask | AskAgain):
        if step.via:
            yield replace(step, via=0)
        if step.which:
            yield replace(step, which=0)
