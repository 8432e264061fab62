from concurrent.futures import ThreadPoolExecutor

import pytest

from enactor import Conflict, Hold, InvalidDefinition, InvalidInput, NotFound
from support.graphs import AT_ONCE, line, node


def task(effect="once", params=None, **settings):
    written = {"task": "render", "effect": effect, "lease": 30, **(params or {})}
    return line(it=node("remote.task", written, **{"retry": AT_ONCE} | settings))


def claim(stage, **how):
    stage.settle()
    return stage.remote.claim(["render"], **how)


def test_an_agent_claims_reports_and_the_run_goes_on(stage):
    run = stage.run(
        task(params={"input": {"page": "{{ item.n }}"}}, into="pdf"), [{"n": 1}, {"n": 2}]
    )
    assert (run.status, run.visit("it").attempt_count) == ("waiting", 0)
    assert (
        stage.remote.claim(["other"]) is stage.acting_as(tenant="b").remote.claim("render") is None
    )
    for page in (1, 2):
        work = claim(stage, agent="laptop")
        assert (work.input, stage.get(run.id).status, claim(stage)) == (
            {"page": page},
            "running",
            None,
        )
        stage.remote.report(work.id, "succeeded", result={"size": page}, usage={"pages": 1})
    run = stage.wait(run.id)
    assert run.output == [{"n": 1, "pdf": {"size": 1}}, {"n": 2, "pdf": {"size": 2}}]
    assert ([a.worker for a in run.visit("it").attempts], run.usage) == (
        ["laptop"] * 2,
        {"pages": 2},
    )


def test_heartbeats_keep_the_lease_and_what_comes_twice_counts_once(stage):
    run, work = stage.run(task()), claim(stage)
    for offset, text in ((0, "one\n"), (0, "one\ntwo\n"), (8, "three\n"), (8, "three\n")):
        stage.advance(25)
        assert stage.remote.heartbeat(work.id, transcript=text, offset=offset, usage={"s": 5}).held
    with pytest.raises(InvalidInput, match="gap"):
        stage.remote.heartbeat(work.id, transcript="x", offset=99)
    for _ in range(2):
        stage.remote.report(work.id, "succeeded", usage={"s": 7})
    (attempt,) = stage.wait(run.id).visit("it").attempts
    assert (attempt.transcript, attempt.usage, attempt.evidence) == (
        "one\ntwo\nthree\n",
        {"s": 7},
        [],
    )


def test_a_lapsed_once_attempt_is_unknown_until_its_late_report(stage):
    run, work = stage.run(task()), claim(stage)
    stage.advance(31)
    assert (stage.get(run.id).status, claim(stage)) == ("reconciliation_required", None)
    pulse = stage.remote.heartbeat(work.id)
    assert (pulse.held, pulse.cancelled) == (False, False)
    stage.remote.report(work.id, "succeeded", result={"late": True})
    assert stage.wait(run.id).output == [{"late": True}]


@pytest.mark.parametrize(
    ("effect", "status"), [("idempotent", "reconciliation_required"), ("read", "failed")]
)
def test_a_repeatable_one_is_offered_again_under_its_key_but_not_for_ever(stage, effect, status):
    run, keys = stage.run(task(effect)), []
    while work := claim(stage):
        keys.append(work.idempotency_key)
        stage.advance(31)
    assert (len(keys), len(set(keys)), stage.get(run.id).status) == (4, 1, status)


@pytest.mark.parametrize(
    ("outcome", "how", "status", "offered_again"),
    [
        ("failed", {}, "failed", False),
        ("failed", {"retryable": True}, "waiting", True),
        ("unknown", {}, "reconciliation_required", False),
        ("unusable", {}, "failed", False),
        ("succeeded", {"result": "text"}, "failed", False),
        ("not_started", {}, "waiting", True),
    ],
)
def test_each_report_means_what_a_handlers_would(stage, outcome, how, status, offered_again):
    run = stage.run(task())
    stage.remote.report(claim(stage).id, outcome, **how)
    assert (stage.wait(run.id).status, claim(stage) is not None) == (status, offered_again)


def test_an_agent_learns_of_a_cancel_and_of_a_timeout(stage):
    cancelled, first = stage.run(task()), claim(stage)
    late, second = stage.run(task(timeout=40)), claim(stage)
    stage.cancel(cancelled.id)
    stage.advance(25)
    assert [stage.remote.heartbeat(each.id).cancelled for each in (first, second)] == [True, False]
    stage.advance(16)
    assert stage.remote.heartbeat(second.id).cancelled
    assert [len(stage.get(each.id).unknown) for each in (cancelled, late)] == [1, 1]
    stage.remote.report(first.id, "failed", message="stopped in time")
    assert stage.get(cancelled.id).unknown == []


def test_a_claim_whose_answer_was_lost_is_found_again_and_is_only_its_claimants(stage):
    stage.run(task(concurrency=2), [{}, {}])
    work = claim(stage, command_id="c")
    assert claim(stage, command_id="c") == work
    for steal in (lambda r: r.heartbeat(work.id), lambda r: r.report(work.id, "succeeded")):
        with pytest.raises(NotFound):
            steal(stage.acting_as(actor="another").remote)


def test_nothing_is_handed_out_for_a_run_that_is_paused_held_or_without_authority(stage):
    held, key = [], stage.keys.create(actor="ann", roles=["admin"])

    @stage.authorizer
    def billing(request):
        if request.metered and request.run in held:
            raise Hold("no credit")
        return True

    runs = [stage.run(task()), stage.run(task()), stage.authenticated(key.secret).run(task())]
    stage.pause(runs[0].id)
    held.append(runs[1].id)
    stage.keys.revoke(key.id)
    assert claim(stage) is claim(stage) is None
    assert [stage.get(each.id).status for each in runs] == ["paused", "waiting", "paused"]
    held.clear()
    stage.waits.release_holds()
    stage.resume(runs[0].id)
    stage.resume(runs[2].id)
    assert [claim(stage).run for _ in runs] == [each.id for each in runs]


def test_agents_at_several_servers_never_share_an_attempt(open_engine):
    engine, servers = open_engine(), [open_engine(worker=False) for _ in range(2)]
    runs = [engine.start(task(concurrency=10), [{"n": n} for n in range(10)]) for _ in range(3)]

    def work(server):
        done = []
        while taken := server.remote.claim("render", wait=0.5):
            done.append(taken.idempotency_key)
            server.remote.report(taken.id, "succeeded")
        return done

    with ThreadPoolExecutor(4) as pool:
        done = [key for some in pool.map(work, servers * 2) for key in some]
    assert len(done) == len(set(done)) == 30
    assert {engine.wait(run.id).status for run in runs} == {"completed"}


def test_offers_are_claimed_by_priority_and_then_by_age(stage):
    runs = [stage.start(task(), priority=priority).id for priority in (-1, 0, 5, 0)]
    assert [claim(stage).run for _ in runs] == [runs[2], runs[1], runs[3], runs[0]]


def test_limits_are_refused_since_they_would_not_hold(lone_engine):
    with pytest.raises(InvalidDefinition, match="`limits` has no meaning"):
        lone_engine.validate(task(limits={"concurrency": 1}))


def test_a_remote_attempt_in_flight_outlives_its_tenants_suspension(stage):
    suspended = []

    @stage.authorizer
    def standing(request):
        if suspended:
            raise Hold("suspended")
        return True

    run = stage.run(task())
    work = stage.remote.claim("render")
    suspended.append(True)
    stage.remote.report(work.id, "succeeded")
    assert stage.wait(run.id).status == "completed"


def test_a_reports_command_id_covers_all_of_its_content(stage):
    stage.run(task())
    work = stage.remote.claim("render")
    stage.remote.report(work.id, "failed", retryable=False, command_id="r")
    with pytest.raises(Conflict):
        stage.remote.report(work.id, "failed", retryable=True, kind="limit", command_id="r")
