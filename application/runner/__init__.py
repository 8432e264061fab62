"""Performing what the flow chooses, and reporting back.

- `Runners` gives each execution that has something to do one `Runner`.
- A `Runner` takes every command for its execution in turn, and makes its commits.
- While a `Worker` lends it a lease, the runner has a `Driver`, which starts what is ready.
- A `Call` is one attempt at a handler.
"""
