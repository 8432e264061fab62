"""Putting values into a URL so that they stay values."""

import re
from urllib.parse import quote, urlsplit

from ...domain.expressions.templates import as_text
from ...domain.failures import ItemFailed
from ...domain.values import Json

_IN_HOST = re.compile(r"[A-Za-z]+://[^/?#]*")
_HOST_PART = re.compile(r"[\w.-]+(:\d+)?")


def join_url(written: list[str], values: list[Json]) -> str:
    """A value that opens the URL is its base. Any other cannot leave the part that it is in."""
    url, in_path = written[0], []
    for value, following in zip(values, written[1:], strict=True):
        text = as_text(value)
        if _IN_HOST.fullmatch(url):
            if not _HOST_PART.fullmatch(text):
                raise ItemFailed("rejected", f"{text!r:.60} cannot be part of a URL's host")
        elif url:
            text = quote(text, safe="")
            if "?" not in url and "#" not in url:
                in_path.append(len(url))
        url += text + following
    for start in in_path:
        # No escape protects these: /users/{{ id }} would become /users/, or climb out of it.
        segment = re.split(r"[/?#]", url[url.rfind("/", 0, start) + 1 :], maxsplit=1)[0]
        if segment in ("", ".", ".."):
            raise ItemFailed(
                "rejected", f"a value makes {segment!r} a whole part of the URL's path"
            )
    return url


def check_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must begin with http:// or https:// and name a host")
    return url.strip()
