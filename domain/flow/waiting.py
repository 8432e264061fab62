"""Opening waits, and ending those whose message has come or whose time is up."""

from collections.abc import Iterator

from ..events import Event
from ..execution.events import Subscribed
from ..execution.state import Execution
from ..execution.visit import Visit
from ..failures import ItemFailed
from ..messages import is_event_key
from ..waitpoint import Terms, WaitpointOpened, decide_expire, decide_match


def open_wait(
    execution: Execution, visit: Visit, unit: int, terms: Terms, now: float
) -> list[Event]:
    """Raises `ItemFailed` for a wait that nothing could ever end."""
    inbox = execution.inbox
    if terms.kind == "callback":
        _check_token(execution, terms.key or "")
    for key in terms.poll.links if terms.poll else ():
        _check_token(execution, key)
    if terms.poll and (people := terms.poll.electorate) is not None and people < terms.poll.quorum:
        excluded = terms.poll.excluded
        why = f" ({excluded} started the run)" if excluded in terms.poll.actors else ""
        message = f"it needs {terms.poll.quorum} to agree, but only {people} may answer{why}"
        raise ItemFailed("invalid_config", message)
    opened = WaitpointOpened(execution.next_waitpoint, visit.id, unit, terms, now)
    new = [key for key in terms.keys if is_event_key(key) and key not in inbox.subscriptions]
    return [Subscribed(new), opened] if new else [opened]


def next_resolution(execution: Execution, now: float) -> Event | None:
    inbox = execution.inbox
    if inbox.unread:
        return None
    if inbox.matchable:
        parked = execution.waitpoints[inbox.listeners[next(iter(inbox.matchable))][0]]
        return decide_match(parked, inbox.oldest(parked.terms.keys), now)
    if execution.deadlines and execution.deadlines[0][0] <= now:
        return decide_expire(execution.waitpoints[execution.deadlines[0][1]], now)
    return None


def settle(execution: Execution, now: float) -> Iterator[Event]:
    while resolved := next_resolution(execution, now):
        yield resolved


def _check_token(execution: Execution, key: str) -> None:
    inbox = execution.inbox
    if key not in inbox.tokens:
        raise ItemFailed("invalid_config", "the token was not made by this run's callback.create")
    taken = key in inbox.listeners or inbox.links.get(key) in execution.open_waits
    if taken or (inbox.tokens[key] == "used" and key not in inbox.kept):
        raise ItemFailed("conflict", "the token is another wait's; create one for each item")
