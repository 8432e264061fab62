"""A revision arranged for running, so that each step looks up what it needs in constant time."""

from dataclasses import dataclass, field

from ..items import MAIN
from .graph import Edge, Node
from .node_types import NodeTypes, Traits
from .parsing import parse_graph
from .retry import RetryPolicy
from .revision import Revision


@dataclass(slots=True)
class PlannedNode:
    written: Node
    version: int
    traits: Traits
    retry: RetryPolicy
    timeout_seconds: float | None
    incoming: list[Edge] = field(default_factory=list)
    successors: dict[str, None] = field(default_factory=dict)
    wired_outputs: set[str] = field(default_factory=set)
    has_named_inputs: bool = False


class Plan:
    def __init__(self, revision: Revision, types: NodeTypes) -> None:
        graph = parse_graph(revision.document, [])
        self.nodes: dict[str, PlannedNode] = {}
        for key, node in graph.nodes.items():
            node_type = types.find(node.type, revision.versions[key])
            if node_type is None:
                raise LookupError(f"{node.type}@{revision.versions[key]} is not registered")
            traits = node_type.traits
            retry, timeout = traits.retry.overridden(node.retry), node.timeout
            self.nodes[key] = PlannedNode(
                node, node_type.version, traits, retry, timeout or traits.timeout_seconds
            )
        for edge in graph.edges:
            self.nodes[edge.target].incoming.append(edge)
            self.nodes[edge.target].has_named_inputs |= edge.input != MAIN
            self.nodes[edge.source].successors[edge.target] = None
            self.nodes[edge.source].wired_outputs.add(edge.output)
        self.entries = [key for key, node in self.nodes.items() if not node.incoming]
        self.closers = [key for key in graph.upstream_first() if graph.nodes[key].run_on_failure]
        collectors = [key for key, node in self.nodes.items() if node.traits.collects_output]
        self.exits = collectors or [key for key, node in self.nodes.items() if not node.successors]
