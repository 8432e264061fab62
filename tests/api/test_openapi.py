"""The OpenAPI document, and the server against it."""

import os
from contextlib import suppress
from pathlib import Path

import schemathesis
from api.serving import ok
from hypothesis import HealthCheck, Phase, given, seed, settings, strategies
from schemathesis import GenerationMode, checks

from support.graphs import line, node

CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
SETTINGS = settings(
    max_examples=int(os.environ.get("API_EXAMPLES", "16")),
    phases=[Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def test_it_is_valid_and_each_operation_has_a_name_of_its_own(sqlite_site):
    document = sqlite_site.contract.document
    schemathesis.openapi.from_dict(document).validate()
    operations = [each for item in document["paths"].values() for each in item.values()]
    assert len({each["operationId"] for each in operations if each["summary"]}) == len(operations)
    assert all(name.isidentifier() for name in document["components"]["schemas"])


def test_generated_requests_meet_no_server_error_and_no_undeclared_answer(postgres_site):
    """On PostgreSQL, which refuses more kinds of value than SQLite does."""
    api = postgres_site.tenant()
    ok(api.post("/v1/workflows", json=line(it=node("approval", {"title": "Ship?"}))))
    run = api.run("test")
    real = {"name": "test", "run_id": run["id"], "wait_id": run["waits"][0]["id"]}
    schema = schemathesis.openapi.from_dict(postgres_site.contract.document)
    for operation in (each.ok() for each in schema.get_all_operations()):
        if not operation.path.endswith("/stream"):  # which would never end
            valid_or_not = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)
            fuzz(api, strategies.one_of(valid_or_not), real)


def fuzz(api, cases, real):
    @seed(2027)
    @SETTINGS
    @given(cases, strategies.booleans())
    def answers_as_declared(case, aims_at_what_exists):
        if aims_at_what_exists and case.path_parameters:
            case.path_parameters |= {n: real[n] for n in case.path_parameters if n in real}
        for part in (case.query, case.body):
            if isinstance(part, dict) and is_long(part.get("wait")):
                part["wait"] = 0.01
        key = {"authorization": api.headers["authorization"]}
        case.call_and_validate(api.site.url, headers=key, checks=CHECKS)

    answers_as_declared()


def is_long(seconds):
    with suppress(TypeError, ValueError, OverflowError):
        return 0.01 < float(seconds) <= 60


def test_the_manual_names_every_route(sqlite_site):
    manual = (Path(__file__).parents[2] / "docs/http.md").read_text()
    paths = sqlite_site.contract.document["paths"]
    routes = [f"`{method.upper()} {path}`" for path in paths for method in paths[path]]
    assert [route for route in routes if "/v1/" in route and route not in manual] == []
