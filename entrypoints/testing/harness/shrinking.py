"""Making a plot that breaks an invariant as short and as plain as it can be."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from .steps import Ask, AskAgain, Reach, Step, Strike
from .trial import Plot

_MOST_TRIES = 150


def shrink(plot: Plot, still_breaks: Callable[[Plot], bool]) -> Plot:
    steps, tried = plot.steps, set[tuple[Step, ...]]()

    def put(start: int, end: int, *instead: Step) -> bool:
        nonlocal steps
        simpler = (*steps[:start], *instead, *steps[end:])
        if simpler in tried or len(tried) >= _MOST_TRIES:
            return False
        tried.add(simpler)
        if breaks := still_breaks(replace(plot, steps=list(simpler))):
            steps = list(simpler)
        return breaks

    before = None
    while steps != before:
        before, size = steps, len(steps)
        while size := size // 2:
            for start in reversed(range(0, len(steps), size)):
                put(start, start + size)
        for at, step in enumerate(steps):
            any(put(at, at + 1, plainer) for plainer in _plainer(step))
    return replace(plot, steps=steps)


def _plainer(step: Step) -> Iterator[Step]:
    if isinstance(step, Strike | Reach) and step.skip:
        yield from (replace(step, skip=skip) for skip in (0, step.skip // 2, step.skip - 1))
    if isinstance(step, Ask | AskAgain):
        if step.via:
            yield replace(step, via=0)
        if step.which:
            yield replace(step, which=0)
