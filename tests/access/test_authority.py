import pytest

from enactor import Denied, Hold, Remedy, Unavailable, action
from support.graphs import call, flow, line, node, signal, statuses
from support.waiting import until

OPERATOR = {"actor": "olga", "roles": ["operate", "start", "view"], "checked": True}


@pytest.fixture
def effects():
    return []


@pytest.fixture
def pay(effects):
    return action("pay")(lambda _, ctx: effects.append(ctx.actor))


def test_a_key_revoked_elsewhere_stops_the_very_next_effect(open_engine, pay, effects):
    admin, told = open_engine(worker=False), []
    key = admin.keys.create(actor="ann", roles=["start"])
    revoke = action("revoke")(lambda: admin.keys.revoke(key.id) and None)
    engine = open_engine(pay, revoke)
    engine.on_withdrawal(told.append)
    engine.publish(line(first="pay", revoke="revoke", second="pay"))
    run = engine.wait(engine.authenticated(key.secret).start("test").id)
    assert (run.status, run.authority, run.error.kind, effects) == (
        "paused",
        None,
        "denied",
        ["ann"],
    )
    assert (run.visit("revoke").status, run.unknown) == ("completed", [])
    assert [(each.run, each.actor, each.reason.node) for each in told] == [
        (run.id, "ann", "second")
    ]

    with pytest.raises(Denied, match="start"):
        engine.acting_as(**OPERATOR | {"roles": ["operate"]}).resume(run.id)
    engine.acting_as(**OPERATOR).resume(run.id)
    run = engine.wait(run.id)
    assert (run.status, run.actor, run.authority, effects) == (
        "completed",
        "ann",
        "olga",
        ["ann", "olga"],
    )


def test_a_signal_that_wakes_a_run_with_no_authority_is_kept(open_engine, pay, effects):
    engine, elsewhere = open_engine(pay), open_engine(worker=False)
    engine.publish(line(first="pay", go=signal(), second="pay"))
    key = engine.keys.create(actor="ann", roles=["start"])
    run = engine.authenticated(key.secret).run("test")
    elsewhere.keys.revoke(key.id)
    engine.signal(run.id, "go", {"n": 1})
    assert (engine.wait(run.id).status, effects) == ("paused", ["ann"])
    engine.resume(run.id)
    assert engine.wait(run.id).output == [{"n": 1}]


def test_one_resume_lends_to_a_child_and_to_those_that_wait_for_it(open_engine, pay, effects):
    engine = open_engine(pay)
    engine.publish(line("child", go=signal(), pay="pay"))
    engine.publish(line(one=call("child"), pay="pay"))
    key = engine.keys.create(actor="ann", roles=["start"])
    run = engine.authenticated(key.secret).run("test")
    engine.keys.revoke(key.id)
    engine.signal(run.children[0].id, "go")
    assert until(lambda: engine.get(run.id).status == "paused")
    engine.acting_as(**OPERATOR).resume(run.id)
    assert (engine.wait(run.id).status, effects) == ("completed", ["olga", "olga"])


@pytest.mark.parametrize("is_async", [False, True])
def test_the_authorizer_is_asked_for_each_command_and_each_effect(lone_engine, pay, is_async):
    asked = []

    def note(request):
        asked.append((request.operation, request.workflow, request.action, request.actor))
        return True

    async def note_async(request):
        return note(request)

    lone_engine.register(pay)
    lone_engine.authorizer(note_async if is_async else note)
    lone_engine.publish(line(pay="pay"))
    lone_engine.acting_as(actor="ann").run("test", [{}, {}])
    assert asked == [
        ("workflows.publish", "test", None, "default"),
        ("runs.start", "test", None, "ann"),
        *[("effect", "test", "pay", "ann")] * 2,
    ]


def test_the_authorizer_cannot_open_what_the_roles_do_not(lone_engine):
    lone_engine.authorizer(lambda _: True)
    with pytest.raises(Denied):
        lone_engine.acting_as(roles=["view"], checked=True).publish(line())


@pytest.mark.parametrize("fault", [lambda _: None, lambda _: 1 / 0])
def test_an_authorizer_that_fails_lets_nothing_through_until_it_works(stage, fault):
    paid, broken = stage.stub("pay"), []
    stage.authorizer(lambda request: fault(request) if broken else True)
    run = stage.run(line(nap=node("wait.delay", {"for": "1m"}), pay="pay"), timeout=1)
    broken.append(1)
    with pytest.raises(Unavailable):
        stage.start(line())
    stage.advance("2m")
    assert (stage.get(run.id).waits[0].kind, paid.calls) == ("hold", [])
    broken.clear()
    stage.advance("10s")
    assert stage.get(run.id).status == "completed"


def test_a_denial_pauses_with_the_hosts_own_reason_and_a_cancel_still_ends_it(stage):
    stage.stub("pay")

    @stage.authorizer
    def only_staff(request):
        if request.operation == "effect":
            raise Denied("ann has left", remedy=Remedy("Pick a new owner", "/owners"))
        return True

    run = stage.run(line(pay="pay"))
    assert (run.status, run.error.message, run.error.remedy.href) == (
        "paused",
        "ann has left",
        "/owners",
    )
    stage.resume(run.id)
    assert stage.wait(run.id).status == "paused"
    assert stage.cancel(run.id).won
    assert statuses(stage.get(run.id))["pay"] == "cancelled"


def test_out_of_credit_holds_only_metered_nodes_and_they_go_on_by_themselves(stage):
    credit = [20]
    stage.stub("note")

    @stage.action("think", effect="read", metered=True)
    def think(_, ctx):
        ctx.report_usage(tokens=10)

    @stage.authorizer
    def billing(request):
        if request.metered and stage.usage().usage.get("tokens", 0) >= credit[0]:
            raise Hold("out of credit")
        return True

    graph = flow("start -> think", "start -> note", think="think", note="note")
    stage.run(graph, [{}, {}])
    run = stage.run(graph, [{}, {}])
    assert (run.status, statuses(run)["note"], run.usage) == ("waiting", "completed", {})
    assert [(each.kind, each.title) for each in run.waits] == [("hold", "out of credit")]
    stage.advance("1d")
    looks = [e for e in stage.history(run.id, limit=1000).events if e.type == "waitpoint.opened"]
    assert 24 < len(looks) < 40  # they get rarer, down to one an hour
    credit[0] = 100
    stage.advance("1h")
    assert (stage.get(run.id).status, stage.usage().usage) == ("completed", {"tokens": 40})


def test_a_suspended_tenant_can_do_nothing_and_its_holds_are_released_at_once(stage):
    paid, suspended = stage.stub("pay"), set()

    @stage.authorizer
    def standing(request):
        if request.tenant in suspended:
            raise Hold("suspended", retry_after="1d")
        return True

    acme, graph = (
        stage.acting_as(tenant="acme"),
        line(nap=node("wait.delay", {"for": 9}), pay="pay"),
    )
    runs = [acme.start(graph).id for _ in range(3)]
    suspended.add("acme")
    stage.advance(10)
    with pytest.raises(Denied, match="suspended"):
        acme.start(graph)
    assert (stage.run(graph).status, len(paid.calls)) == ("completed", 1)
    suspended.clear()
    assert acme.waits.release_holds().holds == 3
    stage.settle()
    assert [acme.get(each).status for each in runs] == ["completed"] * 3


@pytest.fixture
def family(stage):
    """Ann's run and its child each wait for a signal before an effect, and Ann has now left."""
    left = set()
    stage.stub("pay")
    stage.authorizer(lambda request: request.actor not in left)
    stage.publish(line("child", go=signal(), pay="pay"))
    graph = flow(
        "start -> child", "start -> go -> pay", child=call("child"), go=signal(), pay="pay"
    )
    run = stage.acting_as(actor="ann").run(graph)
    left.add("ann")
    return run.id, run.children[0].id


def test_lending_authority_does_not_lift_a_persons_own_pause_of_a_child(stage, family):
    parent, child = family
    stage.pause(child, reason="suspected fraud")
    stage.signal(parent, "go")
    assert stage.wait(parent).authority is None
    stage.resume(parent)
    stage.settle()
    assert stage.get(child).status == "paused"


def test_lent_authority_reaches_a_child_that_was_waiting(stage, family):
    parent, child = family
    stage.signal(parent, "go")
    assert stage.wait(parent).authority is None
    stage.resume(parent)
    stage.signal(child, "go")
    stage.settle()
    assert stage.get(parent).status == "completed"
