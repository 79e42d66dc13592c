"""The running peers, as the launcher reaches them: over HTTP, like anyone else."""

import asyncio
from dataclasses import dataclass
from typing import Any

import aiohttp
import msgspec

from peer.errors import SwarmixError

_AT_ONCE = 16
_PATIENCE = 30


class NoAnswerError(SwarmixError):
    """A peer is gone, or refused a request."""


@dataclass(frozen=True)
class Member:
    user: str | None  # None for the demo's visitor
    name: str
    id: str
    pid: int
    address: str
    api: str
    token: str

    @property
    def listed(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("user", "id", "pid", "address", "api")}


class Caller:
    """A few requests at a time, and no connection kept: descriptors may be as few as 256."""

    def __init__(self) -> None:
        self._turn = asyncio.Semaphore(_AT_ONCE)
        self._session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True))

    async def aclose(self) -> None:
        await self._session.close()

    async def __call__(
        self,
        member: Member,
        path: str,
        verb: str = "GET",
        body: Any = None,
        patience: float = _PATIENCE,
    ) -> Any:
        data = body if body is None or isinstance(body, bytes) else msgspec.json.encode(body)
        headers = {"Authorization": f"Bearer {member.token}"} if member.token else None
        url, who = f"http://{member.api}{path}", f"The peer of user {member.user}"
        timeout = aiohttp.ClientTimeout(total=patience)
        try:
            async with (
                self._turn,
                self._session.request(
                    verb, url, data=data, headers=headers, timeout=timeout
                ) as response,
            ):
                answer = msgspec.json.decode(await response.read())
        except (aiohttp.ClientError, OSError, msgspec.DecodeError) as error:
            raise NoAnswerError(f"{who} does not answer at {member.api}.") from error
        if not response.ok:
            raise NoAnswerError(f"{who} refused {verb} {path}: {answer['detail']}")
        return answer
