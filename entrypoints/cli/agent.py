"""The command that takes remote tasks from a server."""

import asyncio
import os
import shlex
import signal
import socket
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from ...adapters.network.urls import check_url
from ...domain.refusals import InvalidInput, unknown
from ..agent.programs import KEY_VARIABLE, run_program
from ..agent.tasks import Task, call_action, can_be_a_task
from ..library.settings import timeout_seconds
from ..worker.logs import log_to_stderr
from .output import answering
from .session import App, import_engine

if TYPE_CHECKING:
    from ..agent.agent import Agent

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def agent(
    url: Annotated[str, typer.Option(metavar="URL", envvar="ENACTOR_URL", help="The server.")],
    key: Annotated[
        str, typer.Option(metavar="KEY", envvar=KEY_VARIABLE, help="One with the role `work`.")
    ],
    app: App = None,
    only: Annotated[
        list[str] | None,
        typer.Option("--task", metavar="NAME", help="Only this action of --app. May be repeated."),
    ] = None,
    programs: Annotated[
        list[str] | None,
        typer.Option("--exec", metavar="NAME=COMMAND", help="A program. May be repeated."),
    ] = None,
    concurrency: Annotated[int, typer.Option(min=1, help="How many tasks at once.")] = 1,
    name: Annotated[str | None, typer.Option(help="For the record. Default: host:pid.")] = None,
    grace: Annotated[str, typer.Option(metavar="DURATION", help="To finish on SIGTERM.")] = "30s",
) -> None:
    """Do a server's remote tasks, with the actions of --app or with programs."""
    from ..agent.agent import Agent  # httpx is slow to import
    from ..agent.client import Client

    with answering(wants_json=False):
        tasks = _actions(app, only) | dict(map(_program, programs or ()))
        if not tasks:
            raise InvalidInput("there is nothing to do; give --app with some actions, or --exec")
        try:
            url = check_url(url)
        except ValueError as error:
            raise InvalidInput(f"--url: {error}") from None
        if not (key := key.strip()).isascii() or not key.isprintable():
            raise InvalidInput("--key is not an API key")
        log_to_stderr()
        name = name or f"{socket.gethostname()}:{os.getpid()}"
        working = Agent(Client(url, key), name, tasks, concurrency)
        asyncio.run(_work(working, timeout_seconds(grace) or 0))


async def _work(working: "Agent", grace_seconds: float) -> None:
    loop = asyncio.get_running_loop()

    def stop() -> None:
        for each in _STOP_SIGNALS:  # a second one ends the process at once
            loop.remove_signal_handler(each)
            signal.signal(each, signal.SIG_DFL)
        working.stop()

    for each in _STOP_SIGNALS:
        loop.add_signal_handler(each, stop)
    await working.run(grace_seconds)


def _actions(app: str | None, only: list[str] | None) -> dict[str, Task]:
    registered = import_engine(app).registered() if app else []
    newest = {node.name: node for node in sorted(registered, key=lambda node: node.version)}
    able = {name: node for name, node in newest.items() if can_be_a_task(node)}
    for name in only or ():
        if name not in able:
            raise InvalidInput(f"--task: {unknown('action', name, able)}")
    return {name: partial(call_action, able[name]) for name in only or able}


def _program(written: str) -> tuple[str, Task]:
    name, _, line = written.partition("=")
    try:
        command = shlex.split(line)
    except ValueError as error:
        raise InvalidInput(f"--exec {name}: {error}") from None
    if not (name.strip() and command):
        raise InvalidInput("write --exec as NAME=COMMAND, like 'render=python render.py'")
    return name.strip(), partial(run_program, command)
