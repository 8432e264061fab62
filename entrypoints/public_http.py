"""The HTTP API, to serve or to mount inside a host's app."""
