"""Which addresses a request may go to. Only the tests' own server is ever asked for."""

import pytest

from enactor import Engine, InvalidInput
from enactor.adapters.network.addresses import AddressPolicy
from support.web import call

PRIVATE = """
    127.0.0.1 127.8.9.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8
    198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1
    ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1
""".split()  # noqa: SIM905


@pytest.mark.parametrize("address", PRIVATE)
def test_a_private_address_is_refused_whatever_name_led_to_it(address):
    assert not AddressPolicy([]).permits("shop.test", address, 443)


@pytest.mark.parametrize("address", ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8"])
def test_a_public_address_needs_no_listing(address):
    assert AddressPolicy([]).permits("shop.test", address, 443)


@pytest.mark.parametrize(
    ("entry", "address", "permitted"),
    [
        ("erp.test", "10.0.0.5", True),
        (" ERP.test. ", "10.0.0.5", True),
        ("erp.test:8080", "10.0.0.5", True),
        ("http://erp.test:8080/", "10.0.0.5", True),
        ("10.0.0.5", "10.0.0.5", True),
        ("10.0.0.5:8080", "::ffff:10.0.0.5", True),
        ("10.0.0.0/24", "10.0.0.5", True),
        ("[fd00::5]:8080", "fd00::5", True),
        ("fd00::/8", "fd00::5", True),
        ("erp.test:80", "10.0.0.5", False),
        ("test", "10.0.0.5", False),
        ("10.0.0.5:80", "10.0.0.5", False),
        ("10.0.1.0/24", "10.0.0.5", False),
    ],
)
def test_a_listing_is_a_name_an_address_or_a_network(entry, address, permitted):
    assert AddressPolicy([entry]).permits("erp.test", address, 8080) == permitted


@pytest.mark.parametrize("entry", ["*", "*.test", "", "erp.test/api", "erp.test:x", "10.0.0.0/99"])
def test_a_listing_that_would_match_nothing_is_refused(sqlite_url, entry):
    with pytest.raises(InvalidInput, match="is not a host, host:port or network"):
        Engine(sqlite_url, allow_hosts=[entry])


def test_loopback_is_refused_by_default_however_it_is_spelled(open_engine, server):
    engine = open_engine()
    for host in ("127.0.0.1", "127.1", "2130706433", "[::ffff:127.0.0.1]"):
        run = engine.run(call(f"http://{host}:{server.server_port}", "POST"))
        assert (run.error.kind, run.visit("call").attempt_count) == ("denied", 1), host
        assert "ENACTOR_ALLOW_HOSTS" in run.error.remedy.label
    assert server.received == []


def test_the_environment_can_list_hosts(sqlite_url, server, other, monkeypatch):
    monkeypatch.setenv("ENACTOR_ALLOW_HOSTS", f"erp.test, {server.host}")
    with Engine(sqlite_url) as engine:
        found = [engine.run(call(each.url)).status for each in (server, other)]
    assert found == ["completed", "failed"]
