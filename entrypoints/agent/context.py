"""What a handler sees on an agent: as much of `ActionContext` as makes sense there."""

import logging
import threading
from decimal import Decimal

from ...application.views.remote import Assignment
from ...domain import limits
from ...domain.usage import Usage, added, read_usage


class Transcript(logging.Handler):
    """Written from any thread, and sent in parts."""

    def __init__(self) -> None:
        super().__init__()
        self._unsent: list[str] = []
        self._sent = self._length = 0
        self._guard = threading.Lock()

    @property
    def has_news(self) -> bool:
        return self._length > self._sent

    def emit(self, record: logging.LogRecord) -> None:
        self.write(self.format(record) + "\n")

    def write(self, text: str) -> None:
        text = text.encode(errors="backslashreplace").decode()
        with self._guard:
            if text := text[: limits.TRANSCRIPT_CHARACTERS - self._length]:
                self._unsent.append(text)
                self._length += len(text)

    def unsent(self) -> tuple[str, int]:
        """With where it begins."""
        with self._guard:
            return "".join(self._unsent), self._sent

    def note_stored(self, characters: int) -> None:
        with self._guard:
            self._unsent = ["".join(self._unsent)[characters - self._sent :]]
            self._sent = characters


class AgentContext:
    credential = origin = None

    def __init__(self, assignment: Assignment) -> None:
        self.execution_id, self.workflow = assignment.run, assignment.workflow
        self.tenant, self.actor, self.node = assignment.tenant, assignment.actor, assignment.node
        self.item, self.items = assignment.item, [assignment.item]
        self.attempt, self.timeout_seconds = assignment.attempt, assignment.timeout_seconds
        self.idempotency_key, self.attempt_key = assignment.idempotency_key, assignment.attempt_key
        self.cancelled = False
        self.usage: Usage = {}
        self.transcript = Transcript()
        self.log = logging.Logger(assignment.task)  # unregistered, so it goes with the attempt
        self.log.addHandler(self.transcript)

    def report_usage(self, **amounts: float | Decimal) -> None:
        self.usage = added(self.usage, read_usage(amounts))
