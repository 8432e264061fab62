"""A scripted HTTP server on loopback, which notes what it is sent."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.graphs import AT_ONCE, line, node


@dataclass
class Received:
    method: str
    target: str
    headers: Message
    body: bytes


def reply(status=200, body=b"", **headers):
    """A step of a script. A body that is not bytes goes as JSON; `_` in a header's name is `-`."""
    if not isinstance(body, bytes):
        body, headers = json.dumps(body).encode(), {"content_type": "application/json"} | headers

    def answer(handler):
        handler.send_response(status)
        for name, value in ({"content_length": len(body), "connection": "close"} | headers).items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        if handler.command != "HEAD":
            handler.wfile.write(body)

    return answer


def hang_up(handler):
    """The request has arrived, and no answer ever will."""


def stall(first=hang_up):
    """After `first`, the connection stays open and silent until the client gives up."""

    def answer(handler):
        first(handler)
        handler.rfile.read(1)

    return answer


def call(url, method="GET", *, attempts=3, timeout=20, **params):
    """A definition that makes one request, in the node `call`."""
    params |= {"url": url, "method": method}
    retry = {"attempts": attempts, **AT_ONCE}
    return line(call=node("http.request", params, retry=retry, timeout=timeout))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        server = self.server
        server.received.append(Received(self.command, self.path, self.headers, body))
        self.close_connection = True
        with suppress(ConnectionError):
            server.script[min(len(server.received), len(server.script)) - 1](self)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def log_message(self, *_):
        pass


class WebServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received, self.script = [], [reply()]
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def answers(self, *script):
        """One step for each request. The last is repeated."""
        self.script = script

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
