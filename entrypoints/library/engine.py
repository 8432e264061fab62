"""The engine's face for programs that block. It only forwards to an `AsyncEngine`."""

import threading
import weakref
from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, Unpack

from . import groups
from .async_engine import AsyncEngine
from .base import EngineBase
from .loop_thread import LoopThread, on_callers_thread
from .settings import Options

_P = ParamSpec("_P")
_R = TypeVar("_R")


class _Forwarder(Protocol):
    @property
    def _thread(self) -> LoopThread: ...

    @property
    def _target(self) -> Any: ...


def _blocking(
    method: Callable[Concatenate[Any, _P], Coroutine[Any, Any, _R]],
) -> Callable[Concatenate[_Forwarder, _P], _R]:
    @wraps(method)
    def forward(self: _Forwarder, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        coroutine = method(self._target, *args, **kwargs)  # bad arguments are refused here
        try:
            return self._thread.call(lambda: coroutine)
        except RuntimeError:
            coroutine.close()
            raise

    return forward


class _ForBlockingCallers(AsyncEngine):
    async def _on_hosts_thread(self, write: Callable[[], None]) -> None:
        await on_callers_thread(write)


class Engine(EngineBase):
    """Runs a worker for as long as a `with` block lasts. All else works outside one too."""

    def __init__(self, url: str | None = None, **options: Unpack[Options]) -> None:
        super().__init__(url, **options)
        self._thread = LoopThread()
        self._shut_down = partial(_shut_down, self._thread, self._assembly.close)
        # Copies made by `acting_as` share the token, so the last to go closes the engine.
        self._token = _Token()
        weakref.finalize(self._token, _shut_down_from_anywhere, self._shut_down)

    @property
    def _target(self) -> AsyncEngine:
        target = _ForBlockingCallers.__new__(_ForBlockingCallers)
        target._assembly, target._caller = self._assembly, self._caller
        return target

    def __enter__(self) -> Self:
        self._thread.call(self._assembly.open)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the worker, letting attempts finish within `grace`, and close all connections."""
        self._shut_down()

    @property
    def definitions(self) -> "Definitions":
        return Definitions(self, self._target.definitions)

    @property
    def outcomes(self) -> "Outcomes":
        return Outcomes(self, self._target.outcomes)

    @property
    def waits(self) -> "Waits":
        return Waits(self, self._target.waits)

    @property
    def approvals(self) -> "Approvals":
        return Approvals(self, self._target.approvals)

    @property
    def handoffs(self) -> "Handoffs":
        return Handoffs(self, self._target.handoffs)

    publish = _blocking(AsyncEngine.publish)
    start = _blocking(AsyncEngine.start)
    wait = _blocking(AsyncEngine.wait)
    run = _blocking(AsyncEngine.run)
    get = _blocking(AsyncEngine.get)
    runs = _blocking(AsyncEngine.runs)
    reconcile = _blocking(AsyncEngine.reconcile)
    signal = _blocking(AsyncEngine.signal)
    emit = _blocking(AsyncEngine.emit)
    cancel = _blocking(AsyncEngine.cancel)
    pause = _blocking(AsyncEngine.pause)
    resume = _blocking(AsyncEngine.resume)
    upgrade_database = _blocking(AsyncEngine.upgrade_database)


class _Group:
    def __init__(self, engine: Engine, target: object) -> None:
        self._thread, self._target = engine._thread, target


class Definitions(_Group):
    list = _blocking(groups.AsyncDefinitions.list)
    get = _blocking(groups.AsyncDefinitions.get)
    draft = _blocking(groups.AsyncDefinitions.draft)
    save_draft = _blocking(groups.AsyncDefinitions.save_draft)
    publish_draft = _blocking(groups.AsyncDefinitions.publish_draft)


class Outcomes(_Group):
    list = _blocking(groups.AsyncOutcomes.list)


class Waits(_Group):
    list = _blocking(groups.AsyncWaits.list)
    get = _blocking(groups.AsyncWaits.get)
    resolve = _blocking(groups.AsyncWaits.resolve)
    answer = _blocking(groups.AsyncWaits.answer)


class Approvals(_Group):
    list = _blocking(groups.AsyncApprovals.list)
    decide = _blocking(groups.AsyncApprovals.decide)


class Handoffs(_Group):
    list = _blocking(groups.AsyncHandoffs.list)
    complete = _blocking(groups.AsyncHandoffs.complete)
    decline = _blocking(groups.AsyncHandoffs.decline)


class _Token:
    pass


def _shut_down(thread: LoopThread, close: Callable[[], Coroutine[Any, Any, None]]) -> None:
    if thread.is_running:
        try:
            thread.call(close)
        finally:
            thread.stop()


def _shut_down_from_anywhere(shut_down: Callable[[], None]) -> None:
    # The collector may run on one of the engine's own threads, which closing waits for.
    if threading.current_thread().name.startswith("enactor"):
        threading.Thread(target=shut_down, daemon=True).start()
    else:
        shut_down()
