"""What an agent can do, and how it calls an action.

A task returns JSON or raises as a handler does. Once `stop` is set, it ends as soon as it can.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from ...adapters.runtime.threads import ThreadPool
from ...application.nodes.contract import Node
from ...application.nodes.replies import ActionFailed, ActionInDoubt, Outputs, ResultUnusable
from ...application.views.remote import Assignment
from ...domain.failures import ItemFailed
from ...domain.items import MAIN
from ...domain.refusals import InvalidInput
from ...domain.values import Json
from .context import AgentContext

Task = Callable[[Assignment, AgentContext, asyncio.Event], Awaitable[Json]]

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


async def _unless_stopped(work: Awaitable[Json], stop: asyncio.Event) -> Json:
    async def contained() -> Json:
        try:
            return await work
        except SystemExit as raised:  # it would end the agent, with its other tasks
            raise ActionInDoubt(f"it raised {raised!r}") from raised

    working, stopped = asyncio.create_task(contained()), asyncio.create_task(stop.wait())
    stopped.add_done_callback(lambda _: working.cancel())
    try:
        return await working
    except asyncio.CancelledError:
        raise ActionInDoubt("it was stopped before it had answered", under_way=True) from None
    finally:
        stopped.cancel()
