"""Finding a credential that an author has typed into a request."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from ...domain.expressions.templates import as_text, has_references
from ...domain.failures import Remedy
from ...domain.refusals import Path, Problem
from ...domain.values import Json, JsonObject

_REMEDY = Remedy(
    "Keep it in a connection (`enactor connections put`), and name that in `connection`"
)
_CREDENTIAL = (
    r"(api|access|auth|secret|private|subscription|license|functions|master|service)[-_]?(key|token)"
    r"|secret|password|passwd|credentials?"
)
_HEADER = re.compile(rf"(.*[-_])?({_CREDENTIAL}|authorization|authentication|auth|token)", re.I)
_QUERY = re.compile(rf"(.*[-_])?({_CREDENTIAL})", re.I)
_NOT_CREDENTIALS = re.compile(r"page|continuation|next|sync|idempoten|csrf|xsrf", re.I)
_SCHEME = re.compile(r"\s*(bearer|basic)\s+[\w.~+/=-]{8,}\s*", re.I)
_SESSION = re.compile(r"(sess|sid|token|auth|jwt)[\w.-]{0,40}=[^\s;{]{4,}", re.I)
_USERINFO = re.compile(r"\s*https?://([^/?#@]*)@", re.I)
_REFERENCE = re.compile(r"\{\{[^{}]*\}\}")
_LONG_WORD = re.compile(r"[\w.~+/=-]{20,}")


def typed_credentials(written: JsonObject) -> Iterator[Problem]:
    """A value that comes from the run's data is its author's affair. No message repeats a value."""
    for name, value in _members(written.get("headers")):
        text = as_text(value)
        is_session = name.lower() == "cookie" and _SESSION.search(text)
        if is_session or _SCHEME.fullmatch(text) or _is_typed(_HEADER, name, text):
            yield _problem(("headers", name), f"the header {name!r}")
    for name, value in _members(written.get("query")):
        if _is_typed(_QUERY, name, as_text(value)):
            yield _problem(("query", name), f"the query's {name!r}")
    for param in ("url", "lookup_url"):
        if isinstance(url := written.get(param), str) and _is_in_url(url):
            yield _problem((param,), f"`{param}`")


def _is_in_url(url: str) -> bool:
    if (userinfo := _USERINFO.match(url)) and not has_references(userinfo[1].rpartition(":")[2]):
        return bool(userinfo[1])
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&"))
    return any(_is_typed(_QUERY, unquote(name), value) for name, _, value in pairs)


def _is_typed(names: re.Pattern[str], name: str, value: str) -> bool:
    if not names.fullmatch(name[:200]) or _NOT_CREDENTIALS.search(name):
        return False
    if has_references(value):
        return bool(_LONG_WORD.search(_REFERENCE.sub(" ", value)))
    return bool(value.strip())


def _members(written: Json) -> Iterator[tuple[str, Json]]:
    return iter(written.items() if isinstance(written, dict) else ())


def _problem(path: Path, what: str) -> Problem:
    message = f"{what} holds a credential, which everyone who can read the workflow would see"
    return Problem(path, message, remedy=_REMEDY)
