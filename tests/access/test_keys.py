import pytest

from enactor import CommandIdReused, Denied, InvalidInput, NotFound, Unauthenticated
from enactor.domain.access import ROLES
from support.graphs import line, node, signal
from support.sql import everything_stored


def holder(engine, *roles, actor="ann"):
    return engine.authenticated(engine.keys.create(actor=actor, roles=roles).secret)


def test_a_key_acts_for_its_tenant_and_actor_and_only_its_hash_is_stored(engine, db_url):
    key = engine.acting_as(tenant="acme").keys.create(actor="ann", roles=["admin"], label="laptop")
    run = engine.authenticated(key.secret).run(line())
    assert (run.tenant, run.actor, run.authority) == ("acme", "ann", "ann")
    assert key.secret[-32:] not in everything_stored(db_url) + repr(key)
    assert engine.keys.list() == []
    assert [(k.id, k.secret) for k in engine.acting_as(tenant="acme").keys.list()] == [
        (key.id, None)
    ]


def test_a_wrong_or_revoked_key_is_refused_at_once_by_every_process(engine, open_engine):
    key, other = engine.keys.create(actor="ann", roles=["view"]), open_engine(worker=False)
    assert other.authenticated(key.secret).runs() == []
    last = "0" if key.secret[-1] != "0" else "1"
    for wrong in (key.secret[:-1] + last, key.id, "", None, "ek_\x00"):
        with pytest.raises(Unauthenticated):
            other.authenticated(wrong)
    assert engine.keys.revoke(key.id).revoked_at == engine.keys.revoke(key.id).revoked_at
    with pytest.raises(Unauthenticated):
        other.authenticated(key.secret)


def test_a_repeated_request_makes_no_second_key_and_does_not_show_the_secret(lone_engine):
    first, again = (
        lone_engine.keys.create(actor="a", roles=["view"], command_id="k") for _ in "12"
    )
    assert (again.id, again.secret, len(lone_engine.keys.list())) == (first.id, None, 1)
    with pytest.raises(CommandIdReused):
        lone_engine.keys.create(actor="a", roles=["admin"], command_id="k")


@pytest.mark.parametrize(
    ("roles", "says"),
    [(["veiw"], "did you mean 'view'"), (["view", "Admin"], "'admin'"), (["finance"], "one of")],
)
def test_a_mistyped_role_is_refused(lone_engine, roles, says):
    with pytest.raises(InvalidInput, match=says):
        lone_engine.keys.create(actor="ann", roles=roles)


def test_a_key_may_have_the_hosts_own_roles_for_approvals(lone_engine):
    run = lone_engine.run(line(ask=node("approval", {"title": "?", "roles": ["finance"]})))
    with pytest.raises(Denied, match="the role finance"):
        holder(lone_engine, "admin").approvals.decide(run.id, approve=True)
    holder(lone_engine, "approve", "finance", "owner").approvals.decide(run.id, approve=True)
    assert lone_engine.wait(run.id).status == "completed"


CALLS = {
    "view": lambda engine, run: engine.get(run),
    "start": lambda engine, run: engine.run("test"),
    "author": lambda engine, run: engine.definitions.save_draft(line()),
    "publish": lambda engine, run: engine.definitions.set_gate("test", "live"),
    "operate": lambda engine, run: engine.pause(run),
    "work": lambda engine, run: engine.remote.claim(["task"]),
    "admin": lambda engine, run: engine.keys.list(),
    "approve": lambda engine, run: engine.approvals.decide(run, approve=True),
}


@pytest.mark.parametrize("role", ROLES)
def test_each_role_opens_only_its_own_operations(lone_engine, role):
    lone_engine.publish(line(ask=node("approval", {"title": "?"})))
    run, acting = lone_engine.run("test"), holder(lone_engine, role)
    opened = []
    for name, call in CALLS.items():
        try:
            call(acting, run.id)
            opened.append(name)
        except Denied:
            pass
    assert opened == (list(CALLS) if role == "admin" else [role])


def test_an_unpublished_graph_needs_both_publish_and_start(lone_engine):
    for roles in (["start"], ["publish"], ["start", "author"]):
        with pytest.raises(Denied):
            holder(lone_engine, *roles).run(line())
    assert holder(lone_engine, "start", "publish").run(line()).status == "completed"


def test_a_keys_holder_cannot_become_anyone_else(lone_engine):
    acting = holder(lone_engine, "view")
    for other in ({"tenant": "b"}, {"actor": "root"}, {"roles": ["admin"]}):
        with pytest.raises(Denied):
            acting.acting_as(**other)
    with pytest.raises(Denied):
        acting.acting_as(checked=False).keys.list()


def test_another_tenants_id_is_no_different_from_a_missing_one(engine):
    engine.publish(line(go=signal()))
    run, key = engine.run("test"), engine.keys.create(actor="ann", roles=["view"])
    stranger = engine.acting_as(tenant="other")
    for call in (
        lambda id: stranger.history(id),
        lambda id: stranger.attempts(id),
        lambda id: stranger.resume(id),
        lambda id: stranger.keys.revoke(key.id if id == run.id else id),
        lambda id: stranger.remote.heartbeat(f"{id}-0"),
        lambda id: stranger.remote.report(f"{id}-0", "succeeded"),
    ):
        said = []
        for each in (run.id, "f" * 32):
            with pytest.raises(NotFound) as missing:
                call(each)
            said.append(str(missing.value).replace(each, "ID"))
        assert said[0] == said[1]
    assert (stranger.feed().events, sum(stranger.stats().unfinished.values())) == ([], 0)


@pytest.mark.parametrize("role", ["auditor", "review"])
def test_a_role_of_the_hosts_may_resemble_one_of_ours(lone_engine, role):
    assert role in lone_engine.keys.create(actor="ann", roles=["approve", role]).roles
