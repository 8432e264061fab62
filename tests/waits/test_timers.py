from datetime import UTC, datetime, timedelta

import pytest

from enactor import InvalidDefinition, InvalidInput
from enactor.testing import Rehearsal
from support.graphs import line, node, ways_out


def test_items_wait_side_by_side_and_keep_their_order(stage):
    began, items = stage.now, [{"days": "30d"}, {"days": "1d"}, {"days": "P2D"}]
    run = stage.run(line(pause=node("wait.delay", {"for": "{{ item.days }}"})), items)
    assert (run.output, stage.now - began) == (items, timedelta(days=30))


def test_a_real_delay_is_sat_through(engine):
    run = engine.run(line(pause=node("wait.delay", {"for": "50ms"})))
    assert run.status == "completed" and run.visit("pause").duration_seconds >= 0.05


@pytest.mark.parametrize(("timeout", "way"), [("1h", "timeout"), ("3h", "main")])
def test_a_timer_may_have_a_timeout_too(rehearsal, timeout, way):
    graph = ways_out(node("wait.delay", {"for": "2h", "timeout": timeout}), "main", "timeout")
    assert rehearsal.run(graph).output == [{"way": way}]


PARIS = {"zone": "Europe/Paris"}


@pytest.mark.parametrize(
    ("now", "params", "expected"),
    [
        ("2026-03-02T07:00", {"at": "2026-03-05T10:00:00+02:00"}, "2026-03-05T08:00"),
        ("2026-03-02T07:00", {"at": "2026-07-01 09:00", **PARIS}, "2026-07-01T07:00"),
        ("2026-03-02T07:00", {"at": "2020-01-01T00:00Z"}, "2026-03-02T07:00"),
        ("2026-03-02T07:00", {"time": "9:00", **PARIS}, "2026-03-02T08:00"),
        ("2026-03-02T08:00", {"time": "09:00", **PARIS}, "2026-03-03T08:00"),
        ("2026-03-02T08:00", {"time": "09:00", "days": "Monday", **PARIS}, "2026-03-09T08:00"),
        (
            "2026-03-27T12:00",
            {"time": "09:00", "days": ["mon", "tue"], **PARIS},
            "2026-03-30T07:00",
        ),
        ("2026-03-28T12:00", {"time": "02:30", **PARIS}, "2026-03-29T01:00"),
        ("2026-10-24T12:00", {"time": "02:30", **PARIS}, "2026-10-25T00:30"),
        ("2026-10-25T00:45", {"time": "02:30", **PARIS}, "2026-10-26T01:30"),
    ],
)
def test_until_finds_the_instant(now, params, expected):
    with Rehearsal(now=datetime.fromisoformat(now).replace(tzinfo=UTC)) as engine:
        run = engine.run(line(it=node("wait.until", params)))
    assert run.finished_at == datetime.fromisoformat(expected).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        (node("wait.until", {"time": "09:00"}), "needs a `zone`"),
        (node("wait.until", {"at": "2030-01-01T09:00"}), "needs a `zone`"),
        (
            node("wait.until", {"time": "09:00", "zone": "Europe/Pari"}),
            "did you mean 'Europe/Paris'",
        ),
        (node("wait.until", {"time": "25:00", **PARIS}), "not a time of day"),
        (
            node("wait.until", {"time": "09:00", "days": ["mnday"], **PARIS}),
            "did you mean 'monday'",
        ),
        (node("wait.delay", {"for": "a while"}), "is not a duration"),
        (node("wait.delay", {"for": 1}, timeout=5), "put it in `params`"),
        (node("wait.delay", {"for": 1, "cancel_on": {"event": "x"}}), "`match` must give"),
        (node("wait.event", {"event": "{{ item.e }}", "match": {}}), "cannot hold references"),
        (
            node("wait.signal", {"name": "x", "schema": {"type": "objekt"}}),
            "not a valid JSON Schema",
        ),
        (node("wait.signal", {"name": "x", "schema": {"$ref": "file:///a"}}), "same schema"),
    ],
)
def test_a_wait_that_makes_no_sense_is_refused_at_publishing(rehearsal, written, complaint):
    with pytest.raises(InvalidDefinition, match=complaint):
        rehearsal.validate(line(it=written))


def test_a_delay_can_be_cut_short_by_its_id(stage):
    started = stage.start(line(pause=node("wait.delay", {"for": "30d"})), {"n": 1})
    (wait,) = started.waits
    assert (wait.kind, wait.deadline) == ("delay", stage.now + timedelta(days=30))
    with pytest.raises(InvalidInput, match="takes no payload"):
        stage.waits.resolve(wait.id, {"n": 2})
    stage.waits.resolve(wait.id)
    assert stage.wait(started.id, timeout=0).output == [{"n": 1}]
