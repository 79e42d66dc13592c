"""Carries one envelope to a peer and brings back its answer, within a deadline and a size cap."""

import asyncio
import os
import socket
from collections.abc import Callable

import aiohttp
from aiohttp.http import HttpProcessingError

from peer import limits
from peer.errors import RefusedError
from peer.gossip import framing
from peer.gossip.address import Address, as_ip, host_number, may_reach
from peer.gossip.partners import Partner
from peer.transport.traffic import Traffic

DEADLINE = 20.0
PATIENCE = 5.0  # for a connection, and for each next byte
_GLANCE = 32  # bytes: enough for an envelope's header, or a refusal's reason

# Only these words of ours are shown, never a partner's own.
_MEANINGS = {
    "wrong-swarm": "belongs to a different swarm. Join it with an invite, not an address",
    "wrong-version": "speaks another protocol version. Upgrade the older side",
    "busy": "is too busy",
}


class UnansweredError(Exception):
    """Its message completes a sentence that begins with the partner's address."""


class Dialler:
    def __init__(self, check: Callable[[bytes], None], traffic: Traffic) -> None:
        """`check` refuses an answer by its first bytes."""
        self._check = check
        self._traffic = traffic
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(force_close=True, ssl=False),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            timeout=aiohttp.ClientTimeout(total=DEADLINE, connect=PATIENCE, sock_read=PATIENCE),
        )

    async def aclose(self) -> None:
        await self._session.close()

    async def send(self, partner: Partner, envelope: bytes) -> tuple[bytes, int]:
        """The answer, and the number of the host that it came from."""
        *others, last = await _resolve(partner)
        for target in others:
            try:
                return await self._send(target, envelope)
            except UnansweredError:
                continue  # a name often has an IPv6 address at which nothing listens
        return await self._send(last, envelope)

    async def _send(self, target: Address, envelope: bytes) -> tuple[bytes, int]:
        try:
            async with self._session.post(
                f"http://{target}/", data=envelope, allow_redirects=False
            ) as response:
                self._traffic.bytes_sent += framing.request_size(len(envelope), str(target))
                size = response.content_length
                if size is None or size > limits.MAX_MESSAGE_BYTES:
                    raise RefusedError("oversized")
                # A stranger is known by its first bytes, and gets no room for the rest.
                body = await response.content.readexactly(min(size, _GLANCE))
                if response.status == 200:
                    self._check(body)
                    body += await response.content.readexactly(size - len(body))
        except TimeoutError:
            raise UnansweredError("did not answer in time") from None
        except aiohttp.ClientConnectorError as error:
            why = os.strerror(error.errno).lower() if error.errno else "no connection"
            raise UnansweredError(f"cannot be reached ({why})") from None
        except (aiohttp.ClientError, HttpProcessingError, EOFError, OSError):
            raise UnansweredError("broke off, or is not a Swarmix peer") from None
        self._traffic.bytes_received += framing.response_size(len(body))
        if response.status != 200:
            meaning = _MEANINGS.get(body.decode("latin-1"))
            raise UnansweredError(meaning or f"did not take our gossip (HTTP {response.status})")
        return body, host_number(target.host)


async def _resolve(partner: Partner) -> list[Address]:
    """Names are resolved here, afresh each time, so that the dialling rule sees what they mean."""
    host, port = Address.parse(partner.address)
    hosts = [host]
    if as_ip(host) is None:
        try:
            async with asyncio.timeout(PATIENCE):
                loop = asyncio.get_running_loop()
                found = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise UnansweredError("has a name that does not resolve") from None
        hosts = list(dict.fromkeys(str(info[4][0]) for info in found))
    allowed = [
        Address(ip, port) for ip in hosts if as_ip(ip) and may_reach(ip, local=partner.local)
    ]
    if not allowed:
        raise UnansweredError("is not an address that a peer may dial")
    return allowed[:4]
