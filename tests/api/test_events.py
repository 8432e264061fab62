"""History and the feed: as pages, as long polls and as streams."""

from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import httpx
import pytest
from api.serving import messages, ok, open_site, refused

from support.graphs import line, node, set_, signal
from support.waiting import until

PARKS = line(it=signal(), then=set_(done=True))


def is_event(message):
    return "id" in message and "data" in message


def is_waiting(site, requests):
    return len(site.app._service.patience._interruptions) == requests


def test_a_stream_follows_a_run_to_its_end_and_resumes_after_any_event(api):
    path = f"/v1/runs/{api.run(PARKS)['id']}"
    with api.stream("GET", f"{path}/stream") as stream:
        arriving = messages(stream)
        early = list(takewhile(is_event, arriving))  # until a keep-alive
        api.tell(f"{path}/signals", name="go")
        *late, last = arriving
    seen, history = early + list(filter(is_event, late)), api.read(f"{path}/history")
    assert early and last["event"] == "end" and history["ended"]
    assert [each["data"] for each in seen] == history["events"]

    # A browser that reconnects keeps the first query, and adds the header.
    resumed = api.get(
        f"{path}/stream", params={"after": seen[0]["id"]}, headers={"last-event-id": seen[2]["id"]}
    )
    assert list(filter(is_event, messages(resumed))) == seen[3:]
    assert api.get(f"{path}/stream", params={"after": seen[-1]["id"]}).status_code == 204


def test_the_feed_gives_the_same_events_in_pages_and_as_a_stream(api):
    runs = [api.run(line(it=set_(n=n))) for n in range(2)]
    paged, page = [], api.read("/v1/feed", limit=3, wait=20)
    while page["events"]:
        paged += page["events"]
        page = api.read("/v1/feed", limit=3, after=page["cursor"])
    assert {each["run"] for each in paged} == {None, *(run["id"] for run in runs)}  # and its key's
    with api.stream("GET", "/v1/feed/stream", params={"after": paged[0]["cursor"]}) as stream:
        assert [each["data"] for each in takewhile(is_event, messages(stream))] == paged[1:]


def test_a_long_poll_is_answered_by_the_next_event(api):
    with ThreadPoolExecutor() as pool:
        polled = pool.submit(api.read, "/v1/feed", after="latest", wait=20)
        until(lambda: is_waiting(api.site, 1))
        run = api.run(PARKS)
        assert polled.result()["events"][0]["run"] == run["id"]


def test_a_bad_cursor_is_refused_before_the_stream_begins(lone_api):
    refused(lone_api.get("/v1/feed/stream", headers={"last-event-id": "yesterday"}), 422)


def test_a_stream_ends_when_its_client_goes_or_its_key_is_revoked(lone_api):
    viewer = lone_api.colleague("view")
    with viewer.stream("GET", "/v1/feed/stream"):
        until(lambda: is_waiting(viewer.site, 1))
    until(lambda: is_waiting(viewer.site, 0))
    with viewer.stream("GET", "/v1/feed/stream") as stream:
        ok(lone_api.delete(f"/v1/keys/{viewer.key.id}"))
        *_, last = messages(stream)
    assert (last["event"], last["data"]["status"]) == ("problem", 401)


def test_a_claim_whose_client_has_gone_takes_nothing(lone_api):
    with pytest.raises(httpx.ReadTimeout):
        lone_api.post("/v1/remote/claims", json={"tasks": ["print"], "wait": 60}, timeout=0.1)
    until(lambda: is_waiting(lone_api.site, 0))
    run = lone_api.tell("/v1/runs", workflow=line(it=node("remote.task", {"task": "print"})))
    assert lone_api.tell("/v1/remote/claims", tasks=["print"], wait=20)["run"] == run["id"]


def test_draining_answers_every_long_poll_and_ends_every_stream(sqlite_url):
    sleeper = line(it=node("wait.delay", {"for": "1d"}))
    with open_site(sqlite_url) as site, ThreadPoolExecutor() as pool:
        api, quiet = site.tenant(), site.tenant()
        answers = [
            pool.submit(api.post, "/v1/runs?wait=60", json={"workflow": sleeper}),
            pool.submit(quiet.get, "/v1/feed?after=latest&wait=60"),
            pool.submit(quiet.post, "/v1/remote/claims", json={"tasks": ["any"], "wait": 60}),
            pool.submit(quiet.get, "/v1/feed/stream?after=latest"),
        ]
        until(lambda: is_waiting(site, 4))
        site.app.drain()
        started, polled, claimed, streamed = (each.result() for each in answers)
        assert [run["id"] for run in api.read("/v1/runs")["items"]] == [ok(started)["id"]]
        assert (ok(polled)["events"], claimed.status_code) == ([], 503)
        assert list(messages(streamed)) == [{"": "keep-alive", "id": ok(polled)["cursor"]}]
        assert site.anonymous.get("/readyz").status_code == 503


def test_a_stream_from_latest_can_be_resumed_before_its_first_event(api):
    with api.stream("GET", "/v1/feed/stream?after=latest") as response:
        seen = messages(response)
        last = [each["id"] for each in (next(seen), next(seen)) if "id" in each]
    run = api.run(line())  # while the reader is away
    again = {"last-event-id": last[-1]} if last else {}  # as an EventSource would
    with api.stream("GET", "/v1/feed/stream?after=latest", headers=again) as response:
        assert next(messages(response)).get("data", {}).get("run") == run["id"]
