"""A host's process stays the host's."""

import subprocess
import sys

PROBE = """
import asyncio, logging, os, signal, sys, threading

def state():
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        "handlers": [
            h for each in loggers for h in getattr(each, "handlers", ())
            if not isinstance(h, logging.NullHandler)
        ],
        "levels": (logging.root.level, logging.getLogger("enactor").level),
        "signals": [signal.getsignal(each) for each in signal.valid_signals()],
        "threads": threading.enumerate(),
        "hooks": (sys.excepthook, threading.excepthook, sys.stdout, sys.stderr),
        "path": list(sys.path),
        "environment": dict(os.environ),
        "files": os.listdir(),
    }

before = state()
import enactor
print([name for name in ("sqlalchemy", "httpx", "typer", "rich", "ruamel") if name in sys.modules])
engine = enactor.Engine()
print([name for name, value in state().items() if value != before[name]])
"""


def test_importing_and_making_an_engine_configure_nothing(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", PROBE], cwd=tmp_path, text=True)
    slow_imports, changed = printed.splitlines()
    assert (slow_imports, changed) == ("[]", "[]")
