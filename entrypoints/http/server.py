"""Serving the API on uvicorn, with the engine on the server's own loop."""

import logging
import signal
import socket
from types import FrameType

import uvicorn

from ...domain.refusals import Unavailable
from ..library.async_engine import AsyncEngine
from ..worker.collector import tune_collector
from .app import App, create_app
from .logs import HideTokens

_STRAGGLER_SECONDS = 5  # for a client that is slow to send or to read while the server stops


class Server(uvicorn.Server):
    """One that ends its streams when it stops, and then lets the engine close in peace."""

    def __init__(self, app: App, *, access_log: bool = False) -> None:
        self._app = app
        config = uvicorn.Config(
            app,
            interface="asgi3",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=access_log,
            server_header=False,
            timeout_graceful_shutdown=_STRAGGLER_SECONDS,
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own raises the signal again afterwards, which would cut attempts short."""
        self.should_exit = True
        signal.signal(sig, signal.SIG_DFL)  # a second one ends the process at once

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.drain()
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except OSError as error:
        why = (error.strerror or str(error)).partition(" (while")[0].lower()
        raise Unavailable(
            f"cannot listen on {host}, port {port}: {why}; choose another --port or --host"
        ) from None
    # asyncio sets this only on sockets of its own making. Without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def serve(engine: AsyncEngine, listener: socket.socket, *, access_log: bool) -> None:
    """Until SIGTERM or Ctrl-C."""
    if access_log:
        requests = logging.getLogger("uvicorn.access")
        requests.setLevel(logging.INFO)
        requests.addFilter(HideTokens())
    server = Server(create_app(engine), access_log=access_log)
    tune_collector()
    await server.serve([listener])
