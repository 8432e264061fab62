"""A task that runs a program, whose exit code says what happened."""

import asyncio
import codecs
import json
import os
import signal
from contextlib import closing, suppress

from ...adapters.documents.files import read_value
from ...application.nodes.replies import ActionFailed, ActionInDoubt, ResultUnusable
from ...application.views.remote import Assignment
from ...domain import limits
from ...domain.failures import root_cause
from ...domain.refusals import InvalidInput
from ...domain.values import Json
from .context import AgentContext, Transcript

KEY_VARIABLE = "ENACTOR_API_KEY"
# From sysexits.h. Any other failure says nothing of whether the effect happened.
_DID_NOT_HAPPEN, _TRY_LATER = 65, 75
_KILL_AFTER_SECONDS = 5.0
_LAST_OUTPUT_SECONDS = 1.0  # what it left running may hold its pipes open for ever
_STDIN, _STDOUT = 0, 1


async def run_program(
    command: list[str], assignment: Assignment, context: AgentContext, stop: asyncio.Event
) -> Json:
    """With no shell, and the input only on stdin, so that nothing in it can become a command."""
    environment = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
    environment["ENACTOR_RUN"] = assignment.run
    environment["ENACTOR_IDEMPOTENCY_KEY"] = assignment.idempotency_key
    program = _Program(context.transcript)
    try:
        process, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: program, *command, env=environment, start_new_session=True
        )
    except OSError as error:
        message = f"{command[0]} could not be started: {root_cause(error)}"
        raise ActionFailed(message, kind="invalid_config") from None
    with closing(process):
        was_stopped = await program.converse(process, assignment.input, stop)
    code = process.get_returncode()
    said = f"{command[0]} exited with {code}"
    if code in (_DID_NOT_HAPPEN, _TRY_LATER):
        raise ActionFailed(said, retryable=code == _TRY_LATER)
    if was_stopped:  # many programs answer SIGTERM with 0, however far they had got
        raise ActionInDoubt("it was stopped before it had answered", under_way=True)
    if code:
        raise ActionInDoubt(said)
    return _result(program.printed)


def _result(printed: bytearray) -> Json:
    if len(printed) > limits.ITEM_BYTES:
        raise ResultUnusable(f"it printed over {limits.in_mib(limits.ITEM_BYTES)}", kind="limit")
    try:
        return read_value(printed.decode("utf-8-sig"), "its stdout") if printed.strip() else None
    except (InvalidInput, UnicodeError) as error:
        raise ResultUnusable(str(error)) from None


class _Program(asyncio.SubprocessProtocol):
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        loop = asyncio.get_running_loop()
        self._exited: asyncio.Future[object] = loop.create_future()
        self._silent: asyncio.Future[object] = loop.create_future()
        self.printed = bytearray()

    async def converse(
        self, process: asyncio.SubprocessTransport, given: Json, stop: asyncio.Event
    ) -> bool:
        """Until it has exited. Says whether it had to be stopped."""
        stdin = process.get_pipe_transport(_STDIN)
        assert isinstance(stdin, asyncio.WriteTransport), "it is a pipe"
        stdin.write(json.dumps(given).encode() + b"\n")
        stdin.close()  # once what is buffered has gone
        stopped: asyncio.Future[object] = asyncio.create_task(stop.wait())
        try:
            await asyncio.wait([self._exited, stopped], return_when=asyncio.FIRST_COMPLETED)
        finally:
            stopped.cancel()
            was_stopped = not self._exited.done()
            for how in (signal.SIGTERM, signal.SIGKILL):
                if not self._exited.done():
                    with suppress(ProcessLookupError):
                        os.killpg(process.get_pid(), how)
                    await asyncio.wait([self._exited], timeout=_KILL_AFTER_SECONDS)
        await asyncio.wait([self._silent], timeout=_LAST_OUTPUT_SECONDS)
        return was_stopped

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDOUT:
            self.printed += data[: limits.ITEM_BYTES + 1 - len(self.printed)]
        else:
            self._transcript.write(self._decoder.decode(data))

    def process_exited(self) -> None:
        self._exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._silent.set_result(None)
