"""That what a route is given reaches the library, and what the library says comes back."""

import json

import httpx
from api.serving import BEARER, ok, open_site, refused, running
from prometheus_client.parser import text_string_to_metric_families

from enactor import AsyncEngine
from enactor.http import create_app
from support.graphs import line, node, set_, signal


def pages(api, path, **query):
    page = api.read(path, **query)
    return page["items"] + (
        pages(api, path, **query | {"after": page["next"]}) if page["next"] else []
    )


def test_a_workflow_is_drafted_checked_published_compared_and_archived(api):
    path, first, second = (
        "/v1/workflows/café au lait",
        line("café au lait", old=set_(n=0)),
        {"it": set_(n=1)},
    )
    assert (
        ok(api.put(f"{path}/draft", json={"document": first, "expected_version": 0}))["version"]
        == 1
    )
    refused(api.put(f"{path}/draft", json={"document": first, "expected_version": 0}), 409)
    refused(api.put(f"{path}/draft", json={"document": line("another")}), 422)
    refused(api.post(f"{path}/publish", json={"expected_version": 7}), 409)
    assert api.tell(f"{path}/publish", expected_version=1)["revision"] == 1
    assert ok(api.post("/v1/workflows", json=line(first["name"], **second)))["revision"] == 2
    assert [each["revision"] for each in api.read(f"{path}/revisions")["items"]] == [2, 1]
    assert api.read(f"{path}/revisions/1") == first
    changes = api.read(f"{path}/diff", before=1, after=2)["changes"]
    assert (changes[0]["kind"], changes[0]["path"]) == ("removed", ["nodes", "old"])
    assert ok(api.put(f"{path}/gate", json={"gate": "shadow"}))["gate"] == "shadow"

    archived = api.tell(f"{path}/archive")
    assert api.read("/v1/workflows", archived=True) == {"items": [archived], "next": None}
    assert refused(api.post("/v1/runs", json={"workflow": first["name"]}), 409)["remedy"]["label"]
    api.tell(f"{path}/restore")
    assert api.tell("/v1/runs?wait=20", workflow=first["name"], revision=1)["output"] == [{"n": 0}]


def test_a_broken_definition_comes_back_with_all_its_problems(lone_api):
    broken = line(one="sett", two=set_(n="{{ steps.nowhere.output }}"))
    checked = ok(lone_api.post("/v1/validations", json=broken))
    assert not checked["valid"] and [each["node"] for each in checked["problems"]] == ["one", "two"]
    problem = refused(lone_api.post("/v1/workflows", json=broken), 422, "invalid_config")
    assert problem["problems"] == checked["problems"]


def test_every_answer_has_the_shape_of_the_librarys_view(api):
    failed = api.run(line(it=set_(n="{{ item.missing }}")), {"n": 10**30})
    doubtful, asked = (
        api.run(line(it="doubtful")),
        api.run(line(it=node("handoff", {"title": "Do"}))),
    )
    assert failed["error"] and doubtful["unknown"] and asked["waits"]
    for run in (failed, doubtful, asked):
        shown = api.get(f"/v1/runs/{run['id']}?full=true").json()
        assert json.dumps(shown) == json.dumps(api.library.get(run["id"], full=True).to_dict())
    assert api.read("/v1/runs")["items"] == [each.to_dict() for each in api.library.runs()]
    assert api.read("/v1/stats") == api.library.stats().to_dict()
    assert api.read("/v1/feed") == api.library.feed().to_dict()


def test_lists_are_filtered_and_paged(api):
    doubtful = [api.run(line("doubts", it="doubtful"), [{}, {}])["id"] for _ in range(3)]
    parked = [api.run(line("parks", it=signal()))["id"] for _ in range(3)]
    assert [run["id"] for run in pages(api, "/v1/runs", limit=4)] == (doubtful + parked)[::-1]
    for wanted in ({"workflow": "parks"}, {"status": "waiting"}):
        assert [run["id"] for run in pages(api, "/v1/runs", limit=2, **wanted)] == parked[::-1]
    assert [wait["run"] for wait in pages(api, "/v1/waits", limit=2)] == parked
    outcomes = pages(api, "/v1/outcomes", limit=2)
    assert [each["run"] for each in outcomes] == sorted(doubtful * 2, reverse=True)


def test_a_key_that_may_only_start_gets_its_result_and_nothing_else(lone_api):
    ok(lone_api.post("/v1/workflows", json=line(it=set_(n=1))))
    key = lone_api.tell("/v1/keys", actor="shop", roles=["start"], label="checkout")
    lone_api.headers["authorization"] = f"Bearer {key['secret']}"
    me = {"tenant": lone_api.tenant, "actor": "shop", "roles": ["start"], "key": key["id"]}
    assert lone_api.read("/v1/me") == me
    run = lone_api.run("test")
    assert (run["actor"], run["output"]) == ("shop", [{"n": 1}])
    refused(lone_api.get(f"/v1/runs/{run['id']}"), 403)
    refused(lone_api.post("/v1/runs", json={"workflow": line(it=set_(n=2))}), 403)


def test_signals_events_and_decisions_carry_their_values(lone_api):
    graph = line(
        packed=signal("packed") | {"into": "packed"},
        paid=node("wait.event", {"event": "paid", "match": {"id": 7}}, into="paid"),
        review=node("approval", {"title": "Ship?", "roles": ["finance"]}),
    )
    run, finance = lone_api.run(graph), lone_api.colleague("approve", "finance")
    lone_api.tell(f"/v1/runs/{run['id']}/signals", name="packed", payload={"boxes": 2})
    lone_api.tell("/v1/events", event="paid", payload={"id": 7})
    (wait,) = lone_api.settled(run)["waits"]
    assert lone_api.read("/v1/approvals", mine=True)["items"] == []
    assert finance.read("/v1/approvals", mine=True)["items"] == [wait]
    finance.tell(f"/v1/approvals/{wait['id']}/decide", approve=True, reason="fine")
    (item,) = lone_api.read(f"/v1/runs/{run['id']}", wait=20, full=True)["visits"][-1]["outputs"][
        "approved"
    ]
    assert (item["packed"], item["paid"], item["approval"]["reason"]) == (
        {"boxes": 2},
        {"id": 7},
        "fine",
    )


def test_an_agent_works_and_what_it_used_shows_in_usage_and_metrics(api):
    run = api.tell("/v1/runs", workflow=line(it=node("remote.task", {"task": "print"})))
    agent = api.colleague("work")
    path = f"/v1/remote/attempts/{agent.tell('/v1/remote/claims', tasks=['print'], wait=20)['id']}"
    assert agent.tell("/v1/remote/claims", tasks=["print"], agent="second") is None
    pulse = agent.tell(f"{path}/heartbeat", transcript="warming up", offset=0, usage={"pages": 1})
    assert (pulse["cancelled"], pulse["transcript_characters"]) == (False, 10)
    agent.tell(f"{path}/report", outcome="succeeded", result={"ok": True}, usage={"pages": 3})
    assert api.settled(run)["output"] == [{"ok": True}]
    assert api.read("/v1/usage", since="2020-01-01")["usage"] == {"pages": 3}
    assert api.read("/v1/usage", until="2020-01-01")["usage"] == {}

    families = text_string_to_metric_families(api.get("/metrics").text)
    figures = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert figures["enactor_usage_total", api.tenant, "pages"] == 3
    assert figures["enactor_runs_finished_total", "completed", api.tenant] == 1


def test_no_answer_about_a_connection_holds_its_secret(lone_api):
    path = "/v1/connections/shop"
    answers = [
        lone_api.put(path, json=BEARER),
        lone_api.get(path),
        lone_api.get("/v1/connections"),
        lone_api.put(path, json=BEARER | {"token": [BEARER["token"]]}),
        lone_api.put(path, content=json.dumps(BEARER)[:-1]),
        lone_api.delete(path),
        lone_api.get(path),
    ]
    assert [each.status_code for each in answers] == [200, 200, 200, 422, 400, 200, 404]
    assert not any(BEARER["token"] in each.text for each in answers)


def test_with_no_worker_it_is_healthy_but_not_ready(sqlite_url):
    engine = AsyncEngine(sqlite_url, worker=False)
    with running(create_app(engine), engine) as url:
        assert ok(httpx.get(f"{url}/healthz"))["workers"] == 0
        assert httpx.get(f"{url}/readyz").status_code == 503


def test_with_no_database_it_is_not_healthy(postgres):
    with open_site(url := postgres.new_database()) as site:
        api = site.tenant()
        postgres.drop(url)
        answer = site.anonymous.get("/healthz")
        assert (answer.status_code, answer.json()["database"]) == (503, False)
        refused(api.get("/v1/runs"), 503, "unavailable")
