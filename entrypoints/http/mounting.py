"""Fitting into whatever serves the app: its prefix, and its event loop."""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from litestar.utils import normalize_path

_T = TypeVar("_T")

# As loose as the frameworks' own types, so that each of them accepts the app.
Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Mount:
    """Where one request came in."""

    scope: Scope  # the host's, untouched
    loop: asyncio.AbstractEventLoop  # the host's
    prefix: str  # as it is written in a URL
    path: str  # what follows the prefix

    @classmethod
    def of(cls, scope: Scope) -> "Mount":
        prefix, path = _split_path(scope)
        return cls(scope, asyncio.get_running_loop(), quote(prefix), path)

    def inner_scope(self) -> Scope:
        """A copy for Litestar to route by and write in, which a Litestar host also does."""
        return {**self.scope, "path": self.path, "root_path": "", "state": {"mount": self}}


def _split_path(scope: Scope) -> tuple[str, str]:
    root, path = scope.get("root_path", ""), scope["path"]
    if "litestar_app" in scope:  # it cuts its mount's prefix off the path, and records it nowhere
        whole = normalize_path(unquote(scope["raw_path"].partition(b"?")[0]))
        prefix = whole.removesuffix(normalize_path(path))
        return prefix if prefix.startswith(root) else root + prefix, path
    # A proxy may have taken the host's own part of the root off the path already.
    for start in (root, root.removeprefix(scope.get("app_root_path", ""))):
        if path.startswith(f"{start}/"):
            return root, path.removeprefix(start)
    return root, path


async def on_loop(loop: asyncio.AbstractEventLoop, work: Callable[[], Awaitable[_T]]) -> _T:
    """Await something on a loop that may be another thread's. Context and cancelling carry over."""
    if loop is asyncio.get_running_loop():
        return await work()

    async def run() -> _T:
        return await work()

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(run(), loop))
