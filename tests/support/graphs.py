"""Short ways to write a definition."""

AT_ONCE = {"backoff": 0, "jitter": 0}


def flow(*edges, name="test", **nodes):
    """A definition whose trigger is `start`. A node is a dict, or only the name of its type."""
    written = {key: {"type": n} if isinstance(n, str) else n for key, n in nodes.items()}
    return {
        "name": name,
        "nodes": {"start": {"type": "trigger.manual"}} | written,
        "edges": list(edges),
    }


def line(name="test", **nodes):
    """A definition whose nodes follow the trigger, one after the other."""
    edges = [" -> ".join(["start", *nodes])] if nodes else []
    return flow(*edges, name=name, **nodes)


def node(kind, params=None, **settings):
    return {"type": kind, "params": params or {}, **settings}


def set_(**fields):
    return node("set", {"fields": fields})


def when(left, op, *right):
    """The params of an `if` or a `filter` with one predicate."""
    return {"all": [{"left": left, "op": op} | ({"right": right[0]} if right else {})]}


def statuses(run):
    """Each node's status or, where it was skipped, the reason."""
    return {visit.node: visit.skip_reason or visit.status for visit in run.visits}


def body(*edges, **nodes):
    """With no edges, its nodes follow one another."""
    written = flow(**nodes)["nodes"]
    del written["start"]
    chained = [" -> ".join(nodes)] if len(nodes) > 1 else []
    return {"nodes": written, "edges": list(edges) or chained}


def for_each(inner, params=None, **settings):
    return node("for_each", params, body=inner, **settings)


def signal(name="go", **params):
    return node("wait.signal", {"name": name, **params})


def call(workflow, params=None, **settings):
    return node("call", {"workflow": workflow, **(params or {})}, **settings)


def ways_out(waiting, *outputs):
    """A definition whose output says, in `way`, by which output the item left the node `it`."""
    edges = [f"it.{output} -> by_{output}" for output in outputs]
    ends = {f"by_{output}": set_(way=output) for output in outputs}
    return flow("start -> it", *edges, it=waiting, **ends)
