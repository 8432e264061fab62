"""All the nodes that every engine has."""

from ...application.nodes.contract import Node
from . import boundaries, branching, lists, shaping
from .http_request import HttpRequests


def builtin_nodes(http: HttpRequests) -> list[Node]:
    return [*boundaries.NODES, *shaping.NODES, *branching.NODES, *lists.NODES, http.node()]
