"""The HTTP API, to serve or to mount inside a host's app."""

from enactor.adapters.runtime.extras import needing

with needing("http"):
    from enactor.entrypoints.http.access import Authenticate, Request
    from enactor.entrypoints.http.app import App, create_app
    from enactor.entrypoints.http.logs import HideTokens

__all__ = ["App", "Authenticate", "HideTokens", "Request", "create_app"]
