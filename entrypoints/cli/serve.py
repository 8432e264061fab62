"""The command that serves the HTTP API."""


def serve() -> None:
    """Serve the HTTP API."""
    raise NotImplementedError
