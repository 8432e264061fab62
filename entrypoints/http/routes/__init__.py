"""The route table."""

from . import connections, events, hooks, keys, monitoring, remote, runs, waits, workflows

ROUTES = [
    route
    for subject in (workflows, runs, events, waits, remote, connections, keys, monitoring, hooks)
    for route in subject.routes
]
