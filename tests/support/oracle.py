"""What a graph should give, worked out in the plainest way and with none of the engine's code.

Items are numbers here. A step is `(kind, setting, edges)`, and an edge is `(step index, output)`,
where index 0 is the trigger.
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
    return {"if": ["true", "false"], "picky": ["main", "error"]}.get(kind, ["main"])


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
