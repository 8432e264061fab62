"""The hosts that a connection may be sent to."""

import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

_PORTS = {"http": 80, "https": 443}
_ENTRY = re.compile(
    r"(?:(?P<scheme>https?)://)?"
    r"(?P<host>(?:\*\.(?=[^.]+\.))?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])"
    r"(?::(?P<port>[0-9]{1,5}))?"
)


def read_host(written: str) -> str:
    entry = written.strip().lower().removesuffix("/")
    if not (found := _ENTRY.fullmatch(entry)) or not 0 < int(found["port"] or 1) < 2**16:
        raise ValueError("write a host like api.example.com, *.example.com or http://intranet:8080")
    return entry


def permits(entries: list[str], url: str) -> bool:
    """Only over TLS, unless the entry says `http://` or the host is this machine."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip("."), parts.port or _PORTS[parts.scheme]
    except (ValueError, KeyError):
        return False
    if not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc, re.ASCII):
        return False  # parsers disagree on where the host of such a URL is
    for entry in filter(None, map(_ENTRY.fullmatch, entries)):
        named = entry["host"].strip("[]")
        same_host = host.endswith(named[1:]) if named.startswith("*") else host == named
        scheme = entry["scheme"] or (parts.scheme if _is_loopback(host) else "https")
        if same_host and scheme == parts.scheme and int(entry["port"] or port) == port:
            return True
    return False


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
