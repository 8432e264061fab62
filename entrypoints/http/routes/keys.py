"""API keys, and who the caller is."""

from dataclasses import dataclass

from ....application.views.administration import Key
from ..call import Call
from ..paging import Page, whole
from ..routing import Body, Routes

routes = Routes("keys")


class NewKey(Body):
    actor: str
    roles: list[str]
    label: str | None = None


@dataclass(frozen=True, slots=True)
class Identity:
    """`key` is the id of the API key, if it was one that vouched for the caller."""

    tenant: str
    actor: str
    roles: list[str]
    key: str | None


@routes.get("/v1/me", needs=())
async def get_me(call: Call) -> Identity:
    """Who the caller is."""
    caller = call.engine.caller
    return Identity(caller.tenant, caller.actor, list(caller.roles), caller.key)


@routes.get("/v1/keys", needs="keys.manage")
async def list_keys(call: Call) -> Page[Key]:
    """The tenant's keys, without their secrets."""
    return whole(await call.engine.keys.list())


@routes.post("/v1/keys", needs="keys.manage", status=201)
async def create_key(call: Call, body: NewKey) -> Key:
    """Issue a key in the caller's tenant. Only this answer has its secret; a repeat does not."""
    return await call.engine.keys.create(**body.fields(), command_id=call.command_id)


@routes.delete("/v1/keys/{key_id}", needs="keys.manage")
async def revoke_key(call: Call, key_id: str) -> Key:
    """Revoke a key. The runs that act under it pause before their next effect."""
    return await call.engine.keys.revoke(key_id, command_id=call.command_id)
