"""The messages that an execution keeps, and the waits that listen for them."""

from bisect import insort
from dataclasses import dataclass, field
from typing import Literal

from ..messages import Message


@dataclass(slots=True)
class Inbox:
    messages: dict[str, Message] = field(default_factory=dict)  # not yet consumed
    kept: dict[str, list[str]] = field(default_factory=dict)  # by key, oldest first
    listeners: dict[str, list[int]] = field(default_factory=dict)  # waitpoints, likewise
    matchable: dict[str, None] = field(default_factory=dict)  # keys that have both
    heard: dict[str, None] = field(default_factory=dict)  # events, which may be delivered twice
    subscriptions: dict[str, None] = field(default_factory=dict)
    # Subscriptions whose earlier events have yet to be fetched. Meanwhile no wait may end.
    unread: dict[str, None] = field(default_factory=dict)
    tokens: dict[str, Literal["open", "used", "lapsed"]] = field(default_factory=dict)
    links: dict[str, int] = field(default_factory=dict)  # the waitpoint that a token decides

    def keep(self, message: Message) -> None:
        messages = self.messages
        messages[message.id] = message
        for key in message.keys:
            # By the time of sending, so that the order in which they are folded in does not matter.
            insort(self.kept.setdefault(key, []), message.id, key=lambda n: (messages[n].at, n))
            self._reindex(key)

    def consume(self, message_id: str) -> Message:
        message = self.messages.pop(message_id)
        for key in message.keys:
            self.kept[key].remove(message_id)
            self._reindex(key)
        return message

    def listen(self, waitpoint: int, keys: tuple[str, ...]) -> None:
        for key in keys:
            self.listeners.setdefault(key, []).append(waitpoint)
            self._reindex(key)

    def stop_listening(self, waitpoint: int, keys: tuple[str, ...]) -> None:
        for key in keys:
            self.listeners[key].remove(waitpoint)
            self._reindex(key)

    def oldest(self, keys: tuple[str, ...]) -> Message:
        firsts = (self.messages[self.kept[key][0]] for key in keys if key in self.kept)
        return min(firsts, key=lambda message: (message.at, message.id))

    def next_listener(self, key: str) -> int | None:
        """The open wait that one more message would go to."""
        listeners, ahead = self.listeners.get(key, ()), len(self.kept.get(key, ()))
        return listeners[ahead] if ahead < len(listeners) else None

    def _reindex(self, key: str) -> None:
        for index in (self.kept, self.listeners):
            if not index.get(key):
                index.pop(key, None)
        if key in self.kept and key in self.listeners:
            self.matchable[key] = None
        else:
            self.matchable.pop(key, None)
