"""The rules that a graph must meet before it may run."""

from collections.abc import Iterator
from graphlib import CycleError

from ..expressions.references import BadExpression
from ..expressions.templates import references_in, texts_with_references
from ..items import ERROR
from ..refusals import InvalidDefinition, Problem, unknown
from ..values import JsonObject
from .graph import Graph, Node
from .node_types import NodeType, NodeTypes
from .parsing import parse_graph, workflow_name
from .revision import Revision


def validate(document: JsonObject, types: NodeTypes) -> Revision:
    """Pin each node to a version of its type, or refuse with every problem at once."""
    problems: list[Problem] = []
    try:
        workflow_name(document)
    except InvalidDefinition as nameless:
        if not isinstance(document, dict):
            raise
        problems += nameless.problems
    graph = parse_graph(document, problems)
    typed: dict[str, NodeType] = {}
    inputs: dict[str, tuple[str, ...]] = {}
    outputs: dict[str, tuple[str, ...]] = {}
    for key, node in graph.nodes.items():
        if node_type := types.find(node.type, node.version):
            typed[key] = node_type
            problems += _settings_problems(node, node_type)
            if found := list(node_type.problems(node.params)):
                problems += (Problem(("nodes", key, "params", *p.path), p.message) for p in found)
            else:
                inputs[key] = node_type.inputs(node.params)
                outputs[key] = (*node_type.outputs(node.params), ERROR)
        elif node.type:
            problems.append(_unknown_type(node, types))
    triggers = [key for key, node_type in typed.items() if node_type.traits.shape == "trigger"]
    if graph.nodes and not triggers:
        message = "the graph has no trigger; add one, such as `{type: trigger.manual}`"
        problems.append(Problem(("nodes",), message))
    problems += _edge_problems(graph, set(triggers), inputs, outputs)
    problems += _order_problems(graph)
    if problems:
        raise InvalidDefinition(list(dict.fromkeys(problems)))
    return Revision(
        document=document,
        versions={key: node_type.version for key, node_type in typed.items()},
        needs=sorted({f"{graph.nodes[key].type}@{each.version}" for key, each in typed.items()}),
        triggers=triggers,
    )


def _unknown_type(node: Node, types: NodeTypes) -> Problem:
    if newest := types.find(node.type):
        message = f"{node.type} has no version {node.version}; the newest is {newest.version}"
        return Problem(("nodes", node.key, "version"), message)
    return Problem(("nodes", node.key, "type"), unknown("type", node.type, types.names()))


def _settings_problems(node: Node, node_type: NodeType) -> Iterator[Problem]:
    traits = node_type.traits
    acts, follows = traits.shape == "act", traits.shape != "trigger"
    for name, is_set, applies in (
        ("retry", node.retry, acts),
        ("timeout", node.timeout, acts),
        ("concurrency", node.concurrency > 1, acts and not traits.batch),
        ("run_on_failure", node.run_on_failure, follows),
        ("into", node.into, follows),
    ):
        if is_set and not applies:
            yield Problem(("nodes", node.key, name), f"`{name}` has no meaning for {node.type}")


def _edge_problems(
    graph: Graph,
    triggers: set[str],
    inputs: dict[str, tuple[str, ...]],
    outputs: dict[str, tuple[str, ...]],
) -> Iterator[Problem]:
    for edge in graph.edges:
        path = ("edges", edge.index)
        if edge.source in outputs and edge.output not in outputs[edge.source]:
            message = unknown("output", edge.output, outputs[edge.source])
            yield Problem(path, f"edge from {edge.source!r}: {message}")
        if edge.target in triggers:
            yield Problem(path, f"no edge may lead into the trigger {edge.target!r}")
        elif edge.target in inputs and edge.input not in inputs[edge.target]:
            message = unknown("input", edge.input, inputs[edge.target])
            yield Problem(path, f"edge into {edge.target!r}: {message}")


def _order_problems(graph: Graph) -> Iterator[Problem]:
    bit = {key: 1 << index for index, key in enumerate(graph.nodes)}
    sources = graph.sources()
    try:
        upstream = dict.fromkeys(graph.nodes, 0)
        for key in graph.upstream_first():
            for source in sources[key]:
                upstream[key] |= upstream[source] | bit[source]
    except CycleError as error:
        cycle = error.args[1]
        closing = next(e for e in graph.edges if [e.source, e.target] == cycle[-2:])
        yield Problem(("edges", closing.index), f"the edges form a cycle: {' -> '.join(cycle)}")
        upstream = dict.fromkeys(graph.nodes, -1)  # with no order, only names can be checked
    for key, node in graph.nodes.items():
        for path, text in texts_with_references(node.params, ("nodes", key, "params")):
            try:
                for reference in references_in(text):
                    step = reference.step
                    if step is not None and step not in bit:
                        yield Problem(path, unknown("node", step, graph.nodes))
                    elif step is not None and not upstream[key] & bit[step]:
                        yield Problem(path, f"it refers to {step!r}, which is not upstream of it")
                    elif reference.root == "error" and not node.run_on_failure:
                        message = "{{ error }} needs `run_on_failure`; after an error output,"
                        yield Problem(path, message + " write {{ item.error }}")
            except BadExpression as error:
                yield Problem(path, str(error))
