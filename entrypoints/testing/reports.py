"""What a stress test found."""

from dataclasses import dataclass
from typing import Any

from ...application.views.base import View
from ...domain.definition import node_types
from ...domain.values import JsonObject


@dataclass(frozen=True, slots=True)
class Effect:
    """A change that an action has made to the world, whatever the engine knows of it."""

    action: str
    node: str
    run: str
    effect: node_types.Effect
    params: Any
    items: list[JsonObject]
    idempotency_key: str
    attempt_key: str
    result: Any


@dataclass(frozen=True, slots=True)
class Counterexample(View):
    invariant: str
    problem: str
    steps: list[str]


@dataclass(frozen=True, slots=True)
class StressReport(View):
    workflow: str
    seed: int
    examples: int  # those that were tried
    statuses: dict[str, int]  # how the runs of the examples that held stood at the end
    assumed: list[str]  # types that are not registered, and were taken for `once` actions
    unreached: list[str]  # actions that no example got to
    counterexample: Counterexample | None

    def __str__(self) -> str:
        if found := self.counterexample:
            lines = [
                f"{self.workflow}: broken: {found.invariant}",
                "",
                *(f"{number:>3}. {step}" for number, step in enumerate(found.steps, start=1)),
                "",
                f"{found.problem[:1].upper()}{found.problem[1:]}.",
                f"To repeat it, use seed {self.seed}; it was example {self.examples}.",
            ]
        else:
            runs = ", ".join(f"{count} {status}" for status, count in self.statuses.items())
            lines = [
                f"{self.workflow}: all invariants held in {self.examples} examples"
                f" (seed {self.seed}).",
                f"Runs: {runs}.",
            ]
            if self.unreached:
                lines.append(f"Never reached: {', '.join(self.unreached)}.")
        if self.assumed:
            lines.append(f"Not registered, so taken for `once` actions: {', '.join(self.assumed)}.")
        return "\n".join(lines)


class InvariantBroken(AssertionError):
    def __init__(self, report: StressReport) -> None:
        super().__init__(report)
        self.report = report
