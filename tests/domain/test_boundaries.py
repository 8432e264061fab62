import ast
import sys
from pathlib import Path

DOMAIN = Path(__file__).parents[2] / "domain"


def imports_of(path):
    for statement in ast.walk(ast.parse(path.read_text())):
        if isinstance(statement, ast.Import):
            yield from ((0, alias.name) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            yield statement.level, statement.module


def test_the_domain_imports_only_itself_and_the_standard_library():
    strays = [
        (path.name, name)
        for path in DOMAIN.rglob("*.py")
        for level, name in imports_of(path)
        if level > len(path.relative_to(DOMAIN).parts)
        or (level == 0 and name.partition(".")[0] not in sys.stdlib_module_names)
    ]
    assert strays == []


def test_the_domain_has_no_way_to_time_chance_or_the_outside():
    used = {name for path in DOMAIN.rglob("*.py") for level, name in imports_of(path) if not level}
    assert "dataclasses" in used
    assert used.isdisjoint({"asyncio", "os", "pathlib", "random", "secrets", "time", "uuid"})
