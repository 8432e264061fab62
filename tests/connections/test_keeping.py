import stat

import pytest

from enactor import CommandIdReused, Denied, Engine, InvalidInput, NotFound
from enactor.adapters.secrets.vault import new_secret_key
from support.sql import everything_stored
from support.web import call

SECRET = "9f8e7d6c5b4a"


def bearer(host="crm.test", token=SECRET):
    return {"kind": "bearer", "hosts": [host], "token": token}


def test_a_connection_is_shown_without_its_secret_and_can_be_deleted(engine):
    put = engine.connections.put(
        "crm", {"kind": "header", "hosts": ["CRM.test/"], "name": "K", "value": SECRET}
    )
    assert (put.kind, put.hosts, put.settings) == ("header", ["crm.test"], {"name": "K"})
    assert [engine.connections.get("crm")] == engine.connections.list() == [put]
    assert [engine.connections.delete("crm", command_id="d") for _ in "12"] == [put, put]
    with pytest.raises(NotFound):
        engine.connections.get("crm")


def test_a_repeat_is_known_by_its_secret_although_that_is_not_stored(engine, db_url):
    first, again = (engine.connections.put("crm", bearer(), command_id="c") for _ in "12")
    assert first == again
    with pytest.raises(CommandIdReused):
        engine.connections.put("crm", bearer(token="another"), command_id="c")
    assert SECRET not in everything_stored(db_url)


@pytest.mark.parametrize(
    ("written", "says"),
    [
        (bearer() | {"hosts": []}, "hosts"),
        (bearer("*"), "write a host like"),
        (bearer("crm.test:99999"), "write a host like"),
        ({"kind": "header", "hosts": ["a.test"], "name": "Host", "value": SECRET}, "set from"),
        (bearer("*.com"), "write a host like"),
        (bearer("https://crm.test/v1"), "write a host like"),
        (bearer(token=f"{SECRET}\nX: y"), "printable"),
        (bearer() | {"tokn": SECRET}, "tokn"),
        (bearer() | {"kind": "Bearer"}, "did you mean 'bearer'"),
        ([SECRET], "an object with a `kind`"),
        (
            {
                "kind": "oauth2",
                "hosts": ["a.test"],
                "token_url": "http://a.test",
                "client_id": "c",
                "client_secret": SECRET,
            },
            "https",
        ),
    ],
)
def test_bad_settings_are_refused_without_repeating_them(lone_engine, written, says):
    with pytest.raises(InvalidInput, match=says) as refused:
        lone_engine.connections.put("crm", written)
    assert (SECRET in str(refused.value), refused.value.__context__) == (False, None)


def test_a_token_as_it_is_pasted_works_like_a_clean_one(engine, server):
    engine.connections.put("crm", bearer(server.host, f" Bearer {SECRET}\r\n"))
    engine.run(call(server.url, connection="crm"))
    assert server.received[0].headers["authorization"] == f"Bearer {SECRET}"


def test_keys_are_rotated_for_every_tenant(db_url, server):
    old, new = new_secret_key(), new_secret_key()

    def status(*keys):
        with Engine(db_url, secret_keys=keys, allow_hosts=[server.host], tenant="acme") as engine:
            return engine.run(call(server.url, connection="crm")).status

    with Engine(db_url, secret_keys=[old], tenant="acme") as engine:
        engine.connections.put("crm", bearer(server.host))
    assert (status(new), status(new, old)) == ("failed", "completed")
    with Engine(db_url, secret_keys=[new]) as engine:
        assert engine.connections.rotate().unreadable == ["acme/crm"]
    with Engine(db_url, secret_keys=f"{new},{old}") as engine:
        assert engine.acting_as(roles=["admin"], checked=True).connections.rotate().connections == 0
        assert engine.connections.rotate().connections == 1
    assert (status(new), status(old)) == ("completed", "failed")


def test_sqlite_makes_a_key_of_its_own_which_only_its_owner_can_read(sqlite_url, tmp_path, server):
    with Engine(sqlite_url) as engine:
        with pytest.raises(Denied):
            engine.acting_as(roles=["author"], checked=True).connections.put("crm", bearer())
        assert not list(tmp_path.glob("*.key"))
        engine.connections.put("crm", bearer(server.host))
    assert stat.S_IMODE((tmp_path / "enactor.db.key").stat().st_mode) == 0o600
    with Engine(sqlite_url, allow_hosts=[server.host], secret_keys=[new_secret_key()]) as engine:
        assert engine.run(call(server.url, connection="crm")).status == "completed"


def test_postgres_says_how_to_set_a_key_and_a_weak_one_is_refused(postgres_url):
    with Engine(postgres_url) as engine, pytest.raises(InvalidInput, match="ENACTOR_SECRET_KEYS"):
        engine.connections.put("crm", bearer())
    with pytest.raises(InvalidInput, match="at least 32"):
        Engine(postgres_url, secret_keys=["hunter2"])
