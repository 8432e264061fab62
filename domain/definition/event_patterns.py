"""How a definition names an event: `{event: order.paid, match: {order: "{{ item.id }}"}}`."""

from ..commands import check_identifier
from ..expressions.templates import has_references
from ..messages import Correlation
from ..refusals import InvalidInput, unknown
from ..values import Json, JsonObject

_KEYS = ("event", "match")


def read_patterns(written: Json) -> list[JsonObject]:
    """One pattern or a list of them, as a list. Raises ValueError."""
    patterns = [] if written is None else written if isinstance(written, list) else [written]
    for pattern in patterns:
        if not isinstance(pattern, dict):
            raise ValueError('write it like {event: order.paid, match: {order: "{{ item.id }}"}}')
        for key in pattern:
            if key not in _KEYS:
                raise ValueError(unknown("key", key, _KEYS))
        check_event_name(pattern.get("event"))
        if not isinstance(pattern.get("match"), dict):
            raise ValueError(
                "`match` must give the fields that the event has to have; for any such event, {}"
            )
    return patterns


def check_event_name(name: Json) -> str:
    if has_references(name):
        raise ValueError("an event's name cannot hold references; put them in `match`")
    try:
        return check_identifier(name, "an event's name")
    except InvalidInput as refused:
        raise ValueError(str(refused)) from None


def correlations_of(written: Json) -> tuple[Correlation, ...]:
    return tuple(Correlation.of(each["event"], each["match"]) for each in read_patterns(written))
