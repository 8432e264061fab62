"""Why something did not work, in a shape that programs can act on and people can read."""

from dataclasses import dataclass
from typing import Literal

from . import limits

FailureKind = Literal[
    "invalid_config",
    "missing_input",
    "denied",
    "unavailable",
    "rejected",
    "timeout",
    "conflict",
    "limit",
    "error",
]


@dataclass(frozen=True, slots=True)
class Remedy:
    """What a person can do about a failure, and where."""

    label: str
    href: str | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    kind: FailureKind
    node: str
    message: str
    remedy: Remedy | None = None
    retryable: bool = False
    retry_after_seconds: float | None = None
    fatal: bool = False  # nothing may handle it, since that would take an effect for undone

    def to_dict(self) -> dict[str, object]:
        remedy = self.remedy and {"label": self.remedy.label, "href": self.remedy.href}
        return {"kind": self.kind, "node": self.node, "message": self.message, "remedy": remedy}


class ItemFailed(Exception):
    """Raised while working on one item, by code that does not know which node it serves."""

    def __init__(self, kind: FailureKind, message: str, remedy: Remedy | None = None) -> None:
        super().__init__(message)
        self.remedy = remedy
        self.kind: FailureKind = kind

    def at(self, node: str) -> Failure:
        return Failure(self.kind, node, storable(str(self)), self.remedy)


def storable(text: str) -> str:
    """Make any text fit to be recorded: a message must never be the reason a commit fails."""
    if len(text) > limits.MESSAGE_CHARACTERS:
        text = text[: limits.MESSAGE_CHARACTERS] + "…"
    return text.encode("utf-8", "backslashreplace").decode()


def root_cause(error: BaseException) -> str:
    """The exception in words, followed by the one at the bottom of its chain."""
    chain = [error]
    while True:
        last = chain[-1]
        cause = last.__cause__ or (None if last.__suppress_context__ else last.__context__)
        if isinstance(last, BaseExceptionGroup):
            cause = last.exceptions[0]
        if cause is None or cause in chain:
            break
        chain.append(cause)
    if len(chain) == 1 or str(chain[-1]) in str(error):
        return _in_words(error)
    return f"{_in_words(error)} (caused by {_in_words(chain[-1])})"


def _in_words(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
