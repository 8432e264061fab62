import copy
from collections import defaultdict

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from enactor import ActionFailed
from enactor.adapters.storage.codec import Codec, SnapshotEnvelope
from enactor.application.streams import Stream
from enactor.domain.execution.evolve import replay
from enactor.domain.execution.snapshot import compacted
from support import oracle
from support.graphs import AT_ONCE, flow, node, when

KINDS = ["set", "if", "sort", "limit", "dedupe", "stop", "add", "flaky", "twice", "picky"]
SMALL = st.integers(0, 3)
SEEDED = settings(
    max_examples=150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@st.composite
def steps(draw):
    drawn, ports = [], [(0, "main")]
    for index in range(1, draw(st.integers(1, 7)) + 1):
        kind = draw(st.sampled_from(KINDS))
        edges = draw(st.lists(st.sampled_from(ports), min_size=1, max_size=3, unique=True))
        drawn.append((kind, draw(SMALL), edges))
        ports += [(index, output) for output in oracle.outputs_of(kind)]
    return drawn


def written(kind, setting):
    params = {"n": "{{ item.n }}", "setting": setting}
    return {
        "set": node("set", {"fields": {"n": setting}}),
        "if": node("if", when("{{ item.n }}", "gt", setting)),
        "sort": node("sort", {"by": "n"}),
        "limit": node("limit", {"count": setting}),
        "dedupe": node("dedupe", {"by": "n"}),
        "stop": node("stop"),
        "picky": node("picky", params, on_error="fail" if setting % 2 else "drop"),
    }.get(kind) or node(kind, params, concurrency=setting + 1, retry=AT_ONCE)


def key(index):
    return f"n{index}" if index else "start"


def definition(drawn):
    numbered = list(enumerate(drawn, start=1))
    return flow(
        *(f"{key(s)}.{out} -> {key(i)}" for i, (_, _, edges) in numbered for s, out in edges),
        **{key(index): written(kind, setting) for index, (kind, setting, _) in numbered},
    )


@pytest.fixture
def effects(engine):
    performed = defaultdict(list)

    @engine.action("add")
    async def add(params, ctx):
        performed[ctx.execution_id].append(params["n"])
        return {"n": params["n"] + params["setting"]}

    @engine.action("flaky", effect="idempotent")
    async def flaky(params, ctx):
        if ctx.attempt == 1:
            raise OSError("lost")
        return await add(params, ctx)

    @engine.action("twice", effect="pure")
    def twice(params):
        return [{"n": params["n"]}] * 2

    @engine.action("picky", effect="read")
    def picky(params):
        if params["n"] == params["setting"]:
            raise ActionFailed("not this one")

    return performed


@SEEDED
@given(steps(), st.lists(SMALL, max_size=4))
def test_the_engine_agrees_with_the_oracle(engine, effects, drawn, numbers):
    run = engine.run(definition(drawn), [{"n": n} for n in numbers])
    try:
        expected = oracle.expect(drawn, numbers)
    except oracle.Failed:
        assert (run.status, run.error.message) == ("failed", "not this one")
        return
    assert (run.status, run.incomplete) == ("completed", expected.incomplete)
    assert [item["n"] for item in run.output] == expected.output
    assert sorted(effects[run.id]) == sorted(expected.effects)
    skips = {visit.node: visit.skip_reason for visit in run.visits if visit.skip_reason}
    assert skips == {key(index): reason for index, reason in expected.skips.items()}


@pytest.fixture
def live_states(monkeypatch):
    """For each run, the state that its driver held at each commit, and how many events it had."""
    states, take_commit = defaultdict(list), Stream.take_commit

    def recording(stream, *arguments):
        so_far = states[stream.execution.charter.id]
        count = len(stream.pending) + (so_far[-1][0] if so_far else 0)
        so_far.append((count, copy.deepcopy(stream.execution)))
        return take_commit(stream, *arguments)

    monkeypatch.setattr(Stream, "take_commit", recording)
    return states


def through_a_snapshot(execution):
    mapper = Codec().snapshots
    stored = mapper.to_stored_event(SnapshotEnvelope("run", 1, compacted(execution)))
    return mapper.to_domain_event(stored).execution


@settings(SEEDED, max_examples=60)
@given(steps(), st.lists(SMALL, min_size=1, max_size=4))
def test_replayed_state_equals_live_state(engine, effects, live_states, drawn, numbers):
    run = engine.run(definition(drawn), [{"n": n} for n in numbers])
    journal = engine._assembly.storage.journal
    history = engine._thread.call(lambda: journal.events_after(run.id, 0)).state
    final = live_states[run.id][-1][1]
    for count, live in live_states[run.id]:
        # As text too, since the order of the indexes decides what runs next.
        assert repr(replay(history[:count])) == repr(live)
        assert compacted(replay(history[count:], through_a_snapshot(live))) == compacted(final)
