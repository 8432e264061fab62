"""Putting a workflow under stress, in one call."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ...adapters.runtime.extras import needing
from ...domain.refusals import InvalidInput
from ..library.base import EngineBase, Source
from .reports import InvariantBroken, StressReport

if TYPE_CHECKING:
    from .harness.stage import Invariant

EXAMPLES = 100


def stress(
    workflow: Source,
    input: object = None,
    *,
    engine: EngineBase | None = None,
    children: Sequence[Source] = (),
    results: Mapping[str, object] | None = None,
    invariant: "Invariant | None" = None,
    trigger: str | None = None,
    seed: int = 0,
    examples: int = EXAMPLES,
) -> StressReport:
    """Run a workflow through crashes, stalls and races. Raises `InvariantBroken`.

    `engine` only says which actions there are: none of their handlers is called. `results` gives
    what they answer, by type or by node. `invariant(run, effects)` is checked for each run at rest.
    """
    __tracebackhide__ = True
    if type(seed) is not int or type(examples) is not int or examples < 1:
        raise InvalidInput("`seed` and `examples` must be whole numbers, and `examples` from 1")
    if isinstance(children, str) or not isinstance(children, Sequence):
        raise InvalidInput("`children` must be a list of files or definitions")
    with needing("testing"):
        from .harness.examining import examine
        from .harness.scenario import Scenario
        from .harness.stage import Stage, scratch_engine

    with scratch_engine(engine.settings if engine else None) as (template, database):
        nodes = [*template.builtin, *(engine.registered() if engine else ())]
        scenario = Scenario([workflow, *children], input, trigger, nodes, results or {})
        report = examine(Stage(scenario, invariant, template, database), seed, examples)
    if report.counterexample:
        raise InvariantBroken(report)
    return report
