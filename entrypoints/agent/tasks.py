"""The two kinds of thing that an agent can do: call an action, or run a program.

A task returns JSON or raises as a handler does. Once `stop` is set, it ends as soon as it can.
"""

import asyncio
import codecs
import json
import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from ...adapters.documents.files import read_value
from ...adapters.runtime.threads import ThreadPool
from ...application.nodes.contract import Node
from ...application.nodes.replies import ActionFailed, ActionInDoubt, Outputs, ResultUnusable
from ...application.views.remote import Assignment
from ...domain import limits
from ...domain.failures import ItemFailed, root_cause
from ...domain.items import MAIN
from ...domain.refusals import InvalidInput
from ...domain.values import Json
from .context import AgentContext

Task = Callable[[Assignment, AgentContext, asyncio.Event], Awaitable[Json]]

KEY_VARIABLE = "ENACTOR_API_KEY"
# From sysexits.h. Any other failure says nothing of whether the effect happened.
_DID_NOT_HAPPEN, _TRY_LATER = 65, 75
_KILL_AFTER_SECONDS = 5.0
_CAUTION = ("pure", "read", "idempotent", "once")

_threads = ThreadPool("enactor-task")


def can_be_a_task(node: Node) -> bool:
    is_plain = not (node.traits.batch or node.connection or node.effect == "transactional")
    return node.traits.shape == "act" and is_plain


async def call_action(
    node: Node, assignment: Assignment, context: AgentContext, stop: asyncio.Event
) -> Json:
    try:
        params = node.params.read(assignment.input)
    except ItemFailed as error:
        raise ActionFailed(str(error), kind=error.kind) from None
    effect = node.effect(params) if callable(node.effect) else node.effect
    if _CAUTION.index(effect) > _CAUTION.index(assignment.effect):
        message = f"the node would repeat it as {assignment.effect}, but {node.name} is {effect}"
        raise ActionFailed(message, kind="invalid_config")
    if node.is_async:
        returned = await _unless_stopped(node.call(params, context), stop)
    else:
        returned = await _threads.run(partial(node.call, params, context))
    if isinstance(returned, ActionFailed):
        raise returned
    if isinstance(returned, Outputs):
        if {*returned.items} - {MAIN}:
            raise ResultUnusable("a remote task has no output but main")
        returned = returned.items.get(MAIN, [])
    try:
        if isinstance(returned, list | tuple):
            return [node.result.dump(each) for each in returned]
        return None if returned is None else node.result.dump(returned)
    except InvalidInput as error:
        raise ResultUnusable(str(error)) from None


async def run_program(
    command: list[str], assignment: Assignment, context: AgentContext, stop: asyncio.Event
) -> Json:
    """With no shell, and the input only on stdin, so that nothing in it can become a command."""
    environment = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
    environment["ENACTOR_RUN"] = assignment.run
    environment["ENACTOR_IDEMPOTENCY_KEY"] = assignment.idempotency_key
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        )
    except OSError as error:
        message = f"{command[0]} could not be started: {root_cause(error)}"
        raise ActionFailed(message, kind="invalid_config") from None
    try:
        printed = await _unless_stopped(_converse(process, assignment.input, context), stop)
    finally:
        await _end(process)
    said = f"{command[0]} exited with {process.returncode}"
    if process.returncode in (_DID_NOT_HAPPEN, _TRY_LATER):
        raise ActionFailed(said, retryable=process.returncode == _TRY_LATER)
    if process.returncode:
        raise ActionInDoubt(said)
    if len(printed) > limits.ITEM_BYTES:
        raise ResultUnusable(f"it printed over {limits.in_mib(limits.ITEM_BYTES)}", kind="limit")
    try:
        return read_value(printed.decode("utf-8-sig"), "its stdout") if printed.strip() else None
    except (InvalidInput, UnicodeError) as error:
        raise ResultUnusable(str(error)) from None


async def _converse(
    process: asyncio.subprocess.Process, given: Json, context: AgentContext
) -> bytes:
    stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
    assert stdin and stdout and stderr, "all three are pipes"

    async def transcribe() -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while part := await stderr.read(65_536):
            context.transcript.write(decoder.decode(part))

    async def collect() -> bytes:
        printed = bytearray()
        while part := await stdout.read(65_536):
            printed += part[: limits.ITEM_BYTES + 1 - len(printed)]
        return bytes(printed)

    stdin.write(json.dumps(given).encode() + b"\n")
    stdin.close()  # once what is buffered has gone
    return (await asyncio.gather(collect(), transcribe(), process.wait()))[0]


async def _end(process: asyncio.subprocess.Process) -> None:
    for how in (signal.SIGTERM, signal.SIGKILL):
        if process.returncode is None:
            with suppress(ProcessLookupError, TimeoutError):
                os.killpg(process.pid, how)
                await asyncio.wait_for(process.wait(), _KILL_AFTER_SECONDS)


async def _unless_stopped(work: Awaitable[Json], stop: asyncio.Event) -> Json:
    working, stopped = asyncio.ensure_future(work), asyncio.ensure_future(stop.wait())
    stopped.add_done_callback(lambda _: working.cancel())
    try:
        return await working
    except asyncio.CancelledError:
        raise ActionInDoubt("it was stopped before it had answered", under_way=True) from None
    finally:
        stopped.cancel()
