"""A host's module, for the command line's --app. It keeps its state in the current folder."""

from pathlib import Path

from enactor import ActionFailed, Engine
from support.waiting import until

engine = Engine()


def note(what):
    with Path("calls").open("a") as calls:
        calls.write(f"{what}\n")


@engine.action("shop.charge")
def charge(params, ctx):
    """Charge a card."""
    note("charge")
    print("a handler's own print")
    if Path("bank-is-down").exists():
        raise ActionFailed("the bank is down")
    if Path("reply-is-lost").exists():
        raise ConnectionResetError("the reply was lost")
    return {"charged": True}


@engine.action("shop.pack")
def pack():
    note("pack")
    until(Path("packed").exists, seconds=60)
