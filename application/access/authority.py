"""The one gate that requests and effects pass: roles, then the key, then the host's authorizers."""

import logging
from dataclasses import dataclass
from datetime import timedelta

from ...domain.access import REMOTE_REPORT, Purpose, require_role
from ...domain.commands import Caller
from ...domain.durations import to_seconds
from ...domain.execution.state import Execution
from ...domain.failures import Remedy
from ...domain.refusals import Denied, Unavailable
from ..nodes.contract import Callback
from ..nodes.station import Station
from ..ports import Ports
from .key_cache import KeyCache

log = logging.getLogger("enactor")

_ANSWER_WITHIN_SECONDS = 10.0
_AFTER_A_FAULT_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class AccessRequest:
    """What an authorizer is asked. The last three fields are for the operation `effect`."""

    tenant: str
    actor: str
    roles: tuple[str, ...]
    operation: str
    workflow: str | None = None
    run: str | None = None
    node: str | None = None
    action: str | None = None
    metered: bool = False


class Hold(Denied):
    """Not now. A request is refused, but an effect waits and is asked about again."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: timedelta | float | str | None = None,
        remedy: Remedy | None = None,
    ) -> None:
        super().__init__(message, remedy=remedy)
        self.retry_after_seconds = None if retry_after is None else to_seconds(retry_after)


class Access:
    def __init__(self, ports: Ports, authorizers: list[Callback]) -> None:
        self._threads, self._authorizers = ports.threads, authorizers
        self.keys = KeyCache(ports.directory)

    @property
    def has_authorizers(self) -> bool:
        return bool(self._authorizers)

    def watches(self, execution: Execution) -> bool:
        """Whether there is anything to ask before its effects."""
        return bool(self._authorizers or execution.charter.starter or execution.lender)

    async def admit(self, caller: Caller, purpose: Purpose) -> None:
        require_role(caller, purpose.operation)
        await self.keys.check(caller)
        if not self._authorizers:
            return
        try:
            await self._consult(AccessRequest(caller.tenant, caller.actor, caller.roles, *purpose))
        except Hold:
            if purpose.operation != REMOTE_REPORT:
                raise

    @staticmethod
    def question_about(execution: Execution, station: Station) -> AccessRequest:
        lender, charter, node = execution.authority, execution.charter, station.node
        who = lender.tenant, lender.actor, lender.roles
        where = charter.workflow, charter.id, station.key
        return AccessRequest(*who, "effect", *where, node.name, node.traits.metered)

    async def objection(self, lender: Caller, effect: AccessRequest) -> Denied | None:
        """The key is judged from memory, so commit the attempt under `key_guard`."""
        try:
            require_role(lender, effect.operation)
            await self.keys.check(lender, guarded=True)
            await self._consult(effect)
        except Denied as denied:
            return denied
        except Unavailable as fault:
            return Hold(str(fault), retry_after=_AFTER_A_FAULT_SECONDS)
        return None

    async def _consult(self, request: AccessRequest) -> None:
        for authorizer in self._authorizers:
            try:
                answer = await authorizer.consult(self._threads, _ANSWER_WITHIN_SECONDS, request)
                if not isinstance(answer, bool):
                    raise TypeError(f"an authorizer returns True or False, not {answer!r:.60}")
            except Denied:
                raise
            except Exception:
                log.exception("the authorizer failed on %s", request)
                raise Unavailable("the authorizer failed; see the log") from None
            if not answer:
                what = f"run {request.action}" if request.action else f"do {request.operation}"
                raise Denied(f"{request.actor} may not {what}")
