"""The agent's three requests. Each is safe to repeat."""

import json
from typing import Any, TypeVar

import httpx
import msgspec

from ...application.views.remote import Assignment, Pulse
from ...domain.failures import root_cause
from ...domain.refusals import Denied, InvalidInput, Unavailable

_V = TypeVar("_V")

WAIT_SECONDS = 5.0  # for work; a stop has to sit through what is left of it
_ANSWER_SECONDS = 15.0
_TRY_AGAIN = (408, 409, 429)


class Client:
    """Raises `Unavailable` where another try may work, and else `Denied` or `InvalidInput`."""

    def __init__(self, url: str, key: str) -> None:
        self._http = httpx.AsyncClient(
            base_url=f"{url.rstrip('/')}/v1/remote",
            headers={"authorization": f"Bearer {key}", "content-type": "application/json"},
            timeout=WAIT_SECONDS + _ANSWER_SECONDS,
            limits=httpx.Limits(max_connections=None),
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def claim(
        self, tasks: list[str], agent: str, wait: float, command_id: str
    ) -> Assignment | None:
        body = {"tasks": tasks, "agent": agent, "wait": wait}
        response = await self._post("claims", body, {"idempotency-key": command_id})
        return None if response.status_code == 204 else _read(response, Assignment)

    async def heartbeat(self, assignment: str, **body: object) -> Pulse:
        return _read(await self._post(f"attempts/{assignment}/heartbeat", body), Pulse)

    async def report(self, assignment: str, **body: object) -> None:
        await self._post(f"attempts/{assignment}/report", body)

    async def _post(
        self, path: str, body: dict[str, Any], headers: dict[str, str] | None = None
    ) -> httpx.Response:
        try:
            response = await self._http.post(path, content=json.dumps(body), headers=headers)
        except httpx.RequestError as error:
            raise Unavailable(f"the server did not answer: {root_cause(error)}") from None
        if response.is_success:
            return response
        said = f"the server answered {response.status_code}: {response.text[:300]}"
        is_held = "retry-after" in response.headers
        if response.is_server_error or response.status_code in _TRY_AGAIN or is_held:
            raise Unavailable(said)
        raise (Denied if response.status_code in (401, 403) else InvalidInput)(said)


def _read(response: httpx.Response, view: type[_V]) -> _V:
    try:
        return msgspec.json.decode(response.content, type=view)
    except msgspec.DecodeError as error:
        raise Unavailable(f"the server's answer is not Enactor's: {error}") from None
