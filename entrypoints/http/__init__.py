"""The HTTP API. It parses a request, calls the library as the caller, and renders the answer."""
