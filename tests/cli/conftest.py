import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from typer.testing import CliRunner

from enactor.entrypoints.cli.main import cli


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # --app adds to it
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def each_database(db_url, monkeypatch):
    monkeypatch.setenv("ENACTOR_DB", db_url)


@pytest.fixture
def shop(monkeypatch):
    """Has every command use the host in `support/shop.py`. Gives the calls to its actions."""
    monkeypatch.setenv("ENACTOR_APP", "support.shop:engine")
    monkeypatch.delitem(sys.modules, "support.shop", raising=False)  # it reads the environment
    return lambda: Path("calls").read_text().split() if Path("calls").exists() else []


@pytest.fixture
def save():
    def save(document, name="flow.json"):
        Path(name).write_text(json.dumps(document, indent=2))
        return name

    return save


@pytest.fixture
def enactor():
    """Runs a command in this process, and checks its exit code."""

    def enactor(*arguments, exits=0, stdin=None):
        result = CliRunner().invoke(cli, arguments, input=stdin, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    return enactor


@pytest.fixture
def ask(enactor):
    """The same with --json. Gives what it printed."""
    return lambda *arguments, **how: json.loads(enactor(*arguments, "--json", **how).stdout)


@pytest.fixture
def spawn():
    """Starts a command as a process of its own, which ends with the test."""
    with ExitStack() as stack:

        def spawn(*arguments, env=None, **streams):
            command = [Path(sys.executable).with_name("enactor"), *arguments]
            env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])} | (env or {})
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
            process = stack.enter_context(subprocess.Popen(command, env=env, text=True, **streams))
            stack.callback(process.kill)
            return process

        yield spawn
