"""Definition files and input files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ...domain import limits, refusals
from ...domain.refusals import InvalidDefinition, InvalidInput, Problem
from ...domain.values import Json, kind_of
from .json_text import read_values
from .text import Unreadable, read_text


class DefinitionFile:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path, limits.DEFINITION_BYTES)
        self._lines: dict[refusals.Path, int] | None = None
        try:
            self.document = (
                self._read_json() if path.suffix.lower() == ".json" else self._read_yaml()
            )
        except Unreadable as error:
            raise InvalidDefinition([Problem((), str(error), str(path), error.line)]) from None
        if self.document is None:
            raise InvalidDefinition([Problem((), "the file is empty", str(path))])

    @contextmanager
    def locating_problems(self) -> Iterator[None]:
        """Put the file and line on whatever is found wrong with the document."""
        try:
            yield
        except InvalidDefinition as invalid:
            file = str(self._path)
            located = [replace(p, file=file, line=self._line_of(p.path)) for p in invalid.problems]
            raise InvalidDefinition(sorted(located, key=lambda each: each.line or 0)) from None
        except InvalidInput as refused:
            raise type(refused)(f"{self._path}: {refused}") from None

    def _read_json(self) -> Json:
        values = read_values(self._text)
        _, document = next(values, (1, None))
        for line, _ in values:
            raise Unreadable(line, "a file holds one definition, not several")
        return document

    def _read_yaml(self) -> Json:
        from .yaml_text import read_yaml  # slow to import, and a host may never need it

        document, self._lines = read_yaml(self._text)
        return document

    def _line_of(self, path: refusals.Path) -> int | None:
        if self._lines is None:
            # JSON's parser keeps no lines, but JSON without tabs is YAML.
            self._text, self._lines = self._text.replace("\t", " "), {}
            with suppress(Unreadable):
                self._read_yaml()
        prefixes = (path[:length] for length in range(len(path), -1, -1))
        return next((self._lines[each] for each in prefixes if each in self._lines), None)


def read_input(text: str, source: str) -> Json:
    """An object or a list as it is, or JSON Lines as a list."""
    values = _values(text, source)
    if not values:
        raise InvalidInput(f"{source}: it is empty; for no items, write []")
    for line, value in values:
        if not (isinstance(value, dict) or (isinstance(value, list) and len(values) == 1)):
            raise InvalidInput(
                f"{source}:{line}: this is {kind_of(value)}, but an item is an object"
            )
    return values[0][1] if len(values) == 1 else [value for _, value in values]


def read_value(text: str, source: str) -> Json:
    """Any JSON value as it is, or JSON Lines as a list."""
    values = [value for _, value in _values(text, source)]
    if not values:
        raise InvalidInput(f"{source}: it is empty")
    return values[0] if len(values) == 1 else values


def _values(text: str, source: str) -> list[tuple[int, Json]]:
    try:
        return list(read_values(text))
    except Unreadable as error:
        raise InvalidInput(f"{source}:{error.line}: {error}") from None
