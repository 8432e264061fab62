"""What happened in a trial, in plain words."""

from .loop import Time

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1))


class Story:
    def __init__(self, time: Time) -> None:
        self._time, self._told_at = time, time.elapsed
        self.lines: list[str] = []
        self._runs: dict[str, str] = {}

    def tell(self, line: str) -> None:
        if seconds := round(self._time.elapsed - self._told_at):
            line = f"({_span(seconds)} later) {line}"
        self.lines.append(line)
        self._told_at = self._time.elapsed

    def name(self, run_id: str) -> str:
        return self._runs.setdefault(run_id, f"run {len(self._runs) + 1}")


def _span(seconds: int) -> str:
    unit, size = next(each for each in _UNITS if seconds >= each[1])
    return f"{seconds / size:.3g} {unit}"
