"""Knowing whether an API key stands, without a read for each step and without being out of date.

A request reads its key, but concurrent ones share the read. An effect trusts what was last read,
and its commit fails if the key's stream has since got a revocation.
"""

import asyncio
import hmac
import re
from contextvars import Context

from ...domain.access import ApiKey
from ...domain.commands import Caller, fingerprint
from ...domain.failures import Remedy
from ...domain.refusals import Unauthenticated
from ..commit import Guard
from ..ports import Directory
from ..recent import Recent

KEY_PREFIX = "ek_"
ISSUED, REVOKED = 1, 2  # the versions of a key's stream

_KEY = re.compile(rf"{KEY_PREFIX}([0-9a-f]{{32}})_[0-9a-f]{{32}}")
_FRESH_SECONDS = 0.5  # from a request's authentication to its authorisation


def key_stream(key_id: str) -> str:
    return f"key/{key_id}"


def key_guard(key_id: str) -> Guard:
    return Guard(key_stream(key_id), ISSUED)


class KeyCache:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._stood_at = Recent[str, float](4_096)
        self._reading: dict[str, asyncio.Task[ApiKey | None]] = {}
        self._next: dict[str, asyncio.Task[ApiKey | None]] = {}

    async def holder_of(self, secret: object) -> Caller:
        written = _KEY.fullmatch(secret) if isinstance(secret, str) else None
        key = await self._standing(written[1]) if written else None
        if not (written and key and hmac.compare_digest(key.digest, fingerprint(written[0]))):
            remedy = Remedy("Get one with `enactor keys create`")
            raise Unauthenticated("this is not a valid API key", remedy=remedy)
        return key.holder

    async def check(self, caller: Caller, *, guarded: bool = False) -> None:
        if caller.key is None:
            return
        stood_at, now = self._stood_at.get(caller.key), asyncio.get_running_loop().time()
        known = stood_at is not None and (guarded or now - stood_at < _FRESH_SECONDS)
        if not known and await self._standing(caller.key) is None:
            raise Unauthenticated(f"{caller.actor}'s API key has been revoked")

    def forget(self, key_id: str | None) -> None:
        if key_id is not None:
            self._stood_at.take(key_id)

    async def _standing(self, key_id: str) -> ApiKey | None:
        """Join the next read, never one under way, which may have begun before a revocation."""
        if key_id not in self._next:
            read = asyncio.get_running_loop().create_task(self._read(key_id), context=Context())
            read.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._next[key_id] = read
        return await asyncio.shield(self._next[key_id])

    async def _read(self, key_id: str) -> ApiKey | None:
        try:
            if under_way := self._reading.get(key_id):
                await asyncio.wait([under_way])
        finally:
            self._reading[key_id] = self._next.pop(key_id)
        try:
            row = await self._directory.key(key_id)
        finally:
            del self._reading[key_id]
        if row is None or row.state.revoked_at is not None:
            self.forget(key_id)
            return None
        self._stood_at.put(key_id, asyncio.get_running_loop().time())
        return row.state
