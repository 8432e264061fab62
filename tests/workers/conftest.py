import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from enactor import Engine
from support import depot
from support.waiting import until


class Process:
    """A real process, in the test's folder, whose output goes to a file."""

    def __init__(self, command, environment, log):
        self._log = log
        with log.open("w") as file:
            self._process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
        self.pid, self.signal = self._process.pid, self._process.send_signal
        self.poll = self._process.poll

    @property
    def log(self):
        return self._log.read_text()

    def says(self, words, times=1):
        until(lambda: self.log.count(words) >= times or self.poll() is not None, 40)
        assert self.log.count(words) >= times, self.log
        return self

    def exit_code(self):
        return self._process.wait(40)


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Starts a program beside `depot.py`. Keywords are `ENACTOR_*` variables."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(depot.__file__, tmp_path)
    processes = []

    def launch(program, *arguments, **settings):
        variables = {f"ENACTOR_{name.upper()}": str(value) for name, value in settings.items()}
        command = [Path(sys.executable).with_name(program), *arguments]
        log = tmp_path / f"{len(processes)}.log"
        processes.append(Process(command, os.environ | variables, log))
        return processes[-1]

    yield launch
    for process in processes:
        process.signal(9)
        process.exit_code()


@pytest.fixture
def launch_worker(launch):
    return lambda db, *arguments, **settings: launch(
        "enactor", "worker", "--app", "depot:engine", "--db", db, *arguments, **settings
    )


@pytest.fixture
def client_of():
    """Gives an engine that only starts runs and looks at them."""
    engines = []

    def client_of(db, **options):
        engines.append(Engine(db, worker=False, **options))
        engines[-1].register(*depot.engine.registered())
        return engines[-1]

    yield client_of
    for engine in engines:
        engine.close()
