"""What a graph should give, worked out in the plainest way and with none of the engine's code.

Items are numbers here. A step is `(kind, setting, edges)`, and an edge is `(step index, output)`,
where index 0 is the trigger. The setting of a loop or a call is `(number, steps of its own)`.
"""

from dataclasses import dataclass, field


class Failed(Exception):
    pass


@dataclass
class Expected:
    output: list = field(default_factory=list)
    skips: dict = field(default_factory=dict)
    effects: list = field(default_factory=list)
    incomplete: bool = False


def outputs_of(kind):
    return {
        "if": ["true", "false"],
        "picky": ["main", "error"],
        "repeat": ["main", "exhausted"],
    }.get(kind, ["main"])


def expect(steps, numbers):
    """Raises `Failed` if the run should fail."""
    expected = Expected()
    given, halted = [{"main": numbers}], set()
    wired = {edge for _, _, edges in steps for edge in edges}
    if not numbers:
        given = [{}]
    for index, (kind, setting, edges) in enumerate(steps, start=1):
        items = [n for source, output in edges for n in given[source].get(output, [])]
        sources = {source for source, _ in edges}
        if items:
            given.append(_perform(kind, setting, items, (index, "error") in wired, expected))
            halted |= {index} if kind == "stop" else set()
            continue
        given.append({})
        if sources & halted:
            halted.add(index)
            expected.skips[index] = "branch_halted"
        else:
            all_skipped = sources and sources <= expected.skips.keys()
            expected.skips[index] = "upstream_skipped" if all_skipped else "no_input"
    for index, outputs in enumerate(given):
        if not any(source == index for source, _ in wired):
            expected.output += outputs.get("main", [])
    return expected


def _inner(steps, numbers, outer):
    inner = expect(steps, numbers)
    outer.effects += inner.effects
    outer.incomplete |= inner.incomplete
    return inner.output


def _perform(kind, setting, items, error_is_wired, expected):
    match kind:
        case "set":
            return {"main": [setting] * len(items)}
        case "if":
            return {
                "true": [n for n in items if n > setting],
                "false": [n for n in items if n <= setting],
            }
        case "sort":
            return {"main": sorted(items)}
        case "limit":
            return {"main": items[:setting]}
        case "dedupe":
            return {"main": list(dict.fromkeys(items))}
        case "delay":
            return {"main": items}
        case "for_each" | "call":
            size = setting[0] + 1 if kind == "for_each" else 1
            batches = [items[at : at + size] for at in range(0, len(items), size)]
            return {"main": [n for batch in batches for n in _inner(setting[1], batch, expected)]}
        case "repeat":
            outputs = {"main": [], "exhausted": []}
            for item in items:
                current, way = [item], "exhausted"
                for _ in range(2):
                    current = _inner(setting[1], current, expected)
                    if all(n > setting[0] for n in current):
                        way = "main"
                        break
                outputs[way] += current
            return outputs
        case "stop":
            return {}
        case "add" | "flaky":
            expected.effects += items
            return {"main": [n + setting for n in items]}
        case "twice":
            return {"main": [n for n in items for _ in range(2)]}
        case "picky":
            refused = [n for n in items if n == setting]
            if refused and not error_is_wired and setting % 2:
                raise Failed
            expected.incomplete |= bool(refused) and not error_is_wired
            return {"main": [n for n in items if n != setting], "error": refused}
