"""What callers get back. The library, the CLI's JSON and the HTTP API share these shapes."""
