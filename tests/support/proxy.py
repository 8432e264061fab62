"""A TCP proxy in front of a test's own PostgreSQL, which can lose a request or its reply."""

import socket
import threading
from contextlib import suppress

_READY_OUTSIDE_A_TRANSACTION = b"Z\0\0\0\x05I"


class LossyProxy:
    def __init__(self, url, port):
        self._port, self._listener = port, socket.create_server(("127.0.0.1", 0))
        own_port = self._listener.getsockname()[1]
        self.url = url.replace(f":{port}/", f":{own_port}/") + "?sslmode=disable"
        self._marker, self._lose = None, None
        self.losses = 0

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _hang_up(self._listener)

    def lose(self, what, marker):
        """Cut the next transaction that sends `marker`: at that "request", or at the "reply"
        which says that it has committed."""
        self._lose, self._marker = what, marker.encode()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self._port))
                doomed = threading.Event()
                for pump in (self._requests, self._replies):
                    threading.Thread(
                        target=pump, args=[client, server, doomed], daemon=True
                    ).start()

    def _requests(self, client, server, doomed):
        with suppress(OSError):
            while data := client.recv(65_536):
                if self._marker and self._marker in data:
                    self._marker = None
                    if self._lose == "request":
                        self.losses += 1
                        break
                    doomed.set()
                server.sendall(data)
        _hang_up(client, server)

    def _replies(self, client, server, doomed):
        with suppress(OSError):
            while data := server.recv(65_536):
                if doomed.is_set() and data.endswith(_READY_OUTSIDE_A_TRANSACTION):
                    self.losses += 1
                    break
                client.sendall(data)
        _hang_up(client, server)


def _hang_up(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
