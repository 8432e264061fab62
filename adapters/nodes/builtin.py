"""All the nodes that every engine has."""

from ...application.nodes.contract import Node
from . import boundaries, branching, listening, lists, nesting, people, remote, shaping, timers
from .http_request import HttpRequests

_FAMILIES = (boundaries, shaping, branching, lists, nesting, timers, listening, people, remote)


def builtin_nodes(http: HttpRequests) -> list[Node]:
    return [*(node for family in _FAMILIES for node in family.NODES), http.node()]
