"""The options that commands share, and the engine that they describe."""

import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...adapters.documents.files import read_input, read_value
from ...adapters.documents.text import read_stream, read_text
from ...application.starting import admit_input
from ...domain import limits
from ...domain.failures import root_cause
from ...domain.refusals import InvalidInput, unknown
from ...domain.values import Json
from ..library.base import EngineBase
from ..library.engine import Engine
from ..library.settings import Options

_INLINE_JSON = re.compile(r'\s*([{\["]|(-?[\d.]+|true|false|null)?\s*$)')

Db = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The database. Default: ENACTOR_DB, or enactor.db here."),
]
App = Annotated[
    str | None,
    typer.Option(
        metavar="MODULE:ENGINE",
        envvar="ENACTOR_APP",
        help="Use this engine's actions and settings.",
    ),
]
Tenant = Annotated[str | None, typer.Option(metavar="NAME", help="Act for this tenant.")]
Actor = Annotated[str | None, typer.Option(metavar="NAME", help="Act in this name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
CommandId = Annotated[
    str | None, typer.Option(metavar="ID", help="Makes repeating this command harmless.")
]
File = Annotated[Path, typer.Argument(metavar="FILE", help="A definition, in YAML or JSON.")]
Workflow = Annotated[str, typer.Argument(metavar="WORKFLOW")]
RunId = Annotated[str, typer.Argument(metavar="RUN")]
Timeout = Annotated[
    str | None, typer.Option(metavar="DURATION", help="Stop following the run after this long.")
]


@dataclass(frozen=True, slots=True)
class Target:
    """Which engine a command speaks to, and as whom."""

    db: str | None
    app: str | None
    tenant: str | None = None
    actor: str | None = None

    @contextmanager
    def engine(self, worker: Literal[False, "own"] = False) -> Iterator[Engine]:
        """An engine that has not been entered, so it has opened nothing yet."""
        host = _import_engine(self.app) if self.app else None
        inherited = host.settings.model_dump() if host else {}
        url = self.db or inherited.get("db")
        options: Options = {name: inherited[name] for name in inherited.keys() - {"db"}}  # type: ignore[assignment]
        options["worker"] = worker
        engine = Engine(url, **options)
        engine.register(*(host.registered() if host else ()))
        try:
            yield engine.acting_as(tenant=self.tenant, actor=self.actor)
        finally:
            engine.close()


def _import_engine(app: str) -> EngineBase:
    where, _, name = app.rpartition(":")
    if not where or not name:
        raise InvalidInput(f"--app must be like shop.flows:engine, not {app!r}")
    is_file = where.endswith(".py")
    sys.path.insert(0, str(Path(where).resolve().parent if is_file else Path.cwd()))
    try:
        module = importlib.import_module(Path(where).stem if is_file else where)
    except Exception as error:
        raise InvalidInput(f"--app: cannot import {where}: {root_cause(error)}") from None
    engines = {key: value for key, value in vars(module).items() if isinstance(value, EngineBase)}
    if name not in engines:
        raise InvalidInput(f"--app: {where}: {unknown('engine', name, engines)}")
    return engines[name]


def given_items(written: str | None) -> Json:
    """What --input says, refused here so that the message can name its file."""
    if written is None:
        return None
    text, source = _text_of(written, "--input")
    items = read_input(text, source)
    try:
        admit_input(items)
    except InvalidInput as refused:
        raise type(refused)(f"{source}: {refused}") from None
    return items


def given_value(written: str | None, option: str) -> Json:
    return None if written is None else read_value(*_text_of(written, option))


def _text_of(written: str, option: str) -> tuple[str, str]:
    """The JSON that an option holds or points to, and what to call it in a message."""
    if written == "-":
        return read_stream(sys.stdin.buffer, "stdin", limits.ANSWER_BYTES), "stdin"
    if _INLINE_JSON.match(written):
        return written, option
    return read_text(Path(written), limits.ANSWER_BYTES), written
