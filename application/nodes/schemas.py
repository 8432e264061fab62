"""A node's params and result, as pydantic checks them."""

from collections.abc import Iterator
from functools import cached_property
from math import isfinite
from typing import Any, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from ...domain.expressions.conditions import BadCondition
from ...domain.expressions.templates import has_references, texts_with_references
from ...domain.failures import ItemFailed, root_cause
from ...domain.refusals import InvalidInput, Path, Problem, dotted, unknown
from ...domain.values import Json, JsonObject, copy


class ParamsSchema:
    def __init__(self, annotation: Any) -> None:
        self._annotation = annotation
        self._anything = annotation in (dict, Any, dict[str, Any], dict[str, object])

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self._annotation)

    @cached_property
    def json_schema(self) -> JsonObject:
        return {"type": "object"} if self._anything else self._adapter.json_schema()

    def read(self, resolved: JsonObject) -> Any:
        """The params as the handler takes them."""
        if self._anything:
            return resolved
        try:
            return self._adapter.validate_python(resolved)
        except ValidationError as error:
            found = "; ".join(_problem(each, resolved).message for each in error.errors()[:5])
            raise ItemFailed("invalid_config", found) from None
        except Exception as error:  # a validator's own bug must fail the item, not the worker
            raise ItemFailed(
                "error", f"its params could not be read: {root_cause(error)}"
            ) from None

    def problems(self, written: JsonObject, *, resolved_later: bool) -> Iterator[Problem]:
        """Check all that can be checked before references have values."""
        if self._anything:
            return
        known = self._known_names
        for name in written:
            if known is not None and name not in known:
                yield Problem((name,), unknown("param", name, known))
        dynamic = resolved_later and any(texts_with_references(written))
        try:
            self._adapter.validate_python(copy(written))
        except ValidationError as error:
            for each in error.errors():
                problem = _problem(each, written)
                if each["type"] == "extra_forbidden" and len(problem.path) == 1:
                    continue
                if not (dynamic and _depends_on_data(each, problem.path, written)):
                    yield problem
        except Exception as error:
            if not dynamic:
                yield Problem((), f"its params could not be read: {root_cause(error)}")

    @cached_property
    def _known_names(self) -> list[str] | None:
        schema = self.json_schema
        if "$ref" in schema:
            schema = schema["$defs"][schema["$ref"].rpartition("/")[2]]
        if schema.get("additionalProperties") or "properties" not in schema:
            return None
        return list(schema["properties"])


def _problem(error: ErrorDetails, params: JsonObject) -> Problem:
    path, _ = _locate(error["loc"], params)
    cause = error.get("ctx", {}).get("error")
    if error["type"] == "missing":
        return Problem(path, f"param {dotted((*path, error['loc'][-1]))!r} is required")
    if isinstance(cause, BadCondition):
        path, message = (*path, *cause.path), cause.message
    elif isinstance(cause, ValueError):
        message = str(cause)
    elif error["type"] == "extra_forbidden":
        message = "there is no such param"
    else:
        message = f"{error['msg']}, not {error['input']!r:.60}"
    return Problem(path, f"param {dotted(path)!r}: {message}" if path else message)


def _locate(location: Path, params: Json) -> tuple[Path, Json]:
    """Follow pydantic's location, which also names the members of unions, through the params."""
    path, value = [], params
    for step in location:
        in_list = isinstance(value, list) and isinstance(step, int) and step < len(value)
        if in_list or (isinstance(value, dict) and step in value):
            path.append(step)
            value = value[step]
    return tuple(path), value


def _depends_on_data(error: ErrorDetails, path: Path, written: JsonObject) -> bool:
    value = _locate(path, written)[1]
    if error["type"] == "missing":
        return False
    if error["type"] in ("value_error", "assertion_error"):
        return any(texts_with_references(value))
    return has_references(value) or (error["loc"] != path and any(texts_with_references(value)))


class ResultSchema:
    """The pydantic model in a handler's return annotation, if it names exactly one."""

    def __init__(self, annotation: Any) -> None:
        models = list(_models_in(annotation))
        self.model = models[0] if len(models) == 1 else None
        self._optional = type(None) in get_args(annotation)

    @property
    def required_fields(self) -> list[str]:
        if self.model is None or self._optional:
            return []
        return [name for name, field in self.model.model_fields.items() if field.is_required()]

    def json_schema(self) -> JsonObject | None:
        return self.model.model_json_schema(mode="serialization") if self.model else None

    def dump(self, result: object) -> object:
        """The result as plain values. Raises `InvalidInput`."""
        if self.model is None and type(result) is dict:
            return result
        if isinstance(result, list):
            return [self.dump(member) for member in result]
        try:
            if self.model is not None and isinstance(result, dict):
                result = self.model.model_validate(result)
            if not isinstance(result, BaseModel):
                return result
            _refuse_non_finite(result.model_dump(), ())
            return result.model_dump(mode="json", by_alias=True)
        except ValidationError as error:
            found = "; ".join(f"{dotted(e['loc'])}: {e['msg']}" for e in error.errors()[:5])
            raise InvalidInput(f"the result is not a valid {error.title}: {found}") from None
        except InvalidInput:
            raise
        except Exception as error:
            raise InvalidInput(f"the result cannot be stored: {root_cause(error)}") from None


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if get_origin(annotation) is None:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            yield annotation
    elif get_origin(annotation) is not dict:
        for argument in get_args(annotation):
            yield from _models_in(argument)


def _refuse_non_finite(value: object, path: Path) -> None:
    # In a field with no declared type, pydantic would write NaN as null without a word.
    if isinstance(value, float) and not isfinite(value):
        raise InvalidInput(f"the result at {dotted(path)!r} is {value}, which JSON cannot hold")
    if isinstance(value, dict | list | tuple):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            _refuse_non_finite(member, (*path, key))
