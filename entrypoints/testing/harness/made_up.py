"""A value that fits a JSON Schema, for a result or a form that nobody has supplied."""

import math

from ....domain.values import Json, JsonObject

_BY_FORMAT = {
    "date": "2030-01-07",
    "date-time": "2030-01-07T09:00:00Z",
    "time": "09:00:00",
    "duration": "PT1S",
    "email": "someone@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_DEEPEST = 8


def made_up(schema: Json, whole: JsonObject | None = None, depth: int = 0) -> Json:
    """It may miss, as with a pattern, so the caller checks it."""
    if not isinstance(schema, dict) or depth > 2 * _DEEPEST:
        return None
    whole = whole or schema

    def inner(part: Json) -> Json:
        return made_up(part, whole, depth + 1)

    for key in ("const", "default"):
        if key in schema:
            return schema[key]
    if given := schema.get("examples") or schema.get("enum"):
        return given[0]
    if "$ref" in schema:
        return inner(whole.get("$defs", {}).get(schema["$ref"].rpartition("/")[2]))
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return inner(choices[0 if depth < _DEEPEST else -1])  # the last is null, if any is
    kind = schema.get("type", "object" if "properties" in schema else None)
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            return {name: inner(part) for name, part in schema.get("properties", {}).items()}
        case "array" if "prefixItems" in schema:
            return [inner(part) for part in schema["prefixItems"]]
        case "array":
            length = max(schema.get("minItems", 0), depth < _DEEPEST)
            return [inner(schema.get("items")) for _ in range(length)]
        case "string":
            text = "text".ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
            return _BY_FORMAT.get(schema.get("format", ""), text)
        case "integer" | "number":
            return _number(schema)
        case "boolean":
            return True
    return None


def _number(schema: JsonObject) -> float:
    low: float = max(schema.get(key, -math.inf) for key in ("minimum", "exclusiveMinimum"))
    high: float = min(schema.get(key, math.inf) for key in ("maximum", "exclusiveMaximum"))
    candidates = (1, low + 1, high - 1, (low + high) / 2)
    return next((each for each in candidates if low < each < high), low)
