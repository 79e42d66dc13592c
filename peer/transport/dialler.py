"""Carries one envelope to a peer and brings back its answer, at a least pace, up to a size cap."""

import asyncio
import os
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any

import aiohttp
from aiohttp.http import HttpProcessingError

from peer import limits
from peer.errors import RefusedError
from peer.gossip import framing
from peer.gossip.address import Address, HttpsAddress, as_ip, host_number, may_reach
from peer.gossip.partners import Partner
from peer.transport.pace import PIECE, Pace, send_sparingly
from peer.transport.traffic import Traffic

PATIENCE = 5.0  # seconds for a name, and for a connection
ALLOWANCE = 10.0  # seconds that a request has, besides those that its bytes buy
_GLANCE = 32  # bytes: enough for an envelope's header, or a refusal's reason
_PROXY_FAILURES = 502, 503, 504

# Only these words of ours are shown, never a partner's own.
_MEANINGS = {
    "wrong-swarm": "belongs to a different swarm. Join it with an invite, not an address",
    "wrong-version": "speaks another protocol version. Upgrade the older side",
    "busy": "is too busy",
    "removed": "has been removed from the swarm",
}


class UnansweredError(Exception):
    """Its message completes a sentence that begins with the partner's address."""


class DeclinedError(UnansweredError):
    """Something is there, and it said no."""


class OtherKeyError(DeclinedError):
    """The partner is of this swarm, but gossips under another key."""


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
            timeout=aiohttp.ClientTimeout(total=None, connect=PATIENCE),
        )

    async def aclose(self) -> None:
        await self._session.close()

    async def send(self, partner: Partner, envelope: bytes) -> tuple[bytes, int]:
        """The answer, and the number of the host that it came from."""
        address = Address.parse(partner.address)
        *others, last = await _resolve(partner)
        for target in others:
            try:
                return await self._send(address, target, envelope)
            except UnansweredError:
                continue  # a name often has an IPv6 address at which nothing listens
        return await self._send(address, last, envelope)

    async def _send(self, address: Address, target: Address, envelope: bytes) -> tuple[bytes, int]:
        try:
            async with (
                _Transfer(envelope).timed() as transfer,
                self._session.post(
                    data=transfer, allow_redirects=False, **_route(address, target)
                ) as response,
            ):
                self._traffic.bytes_sent += framing.request_size(len(envelope), str(target))
                body = await self._read(response, transfer)
        except TimeoutError:
            raise UnansweredError("did not answer in time") from None
        except aiohttp.ClientConnectorCertificateError as error:
            why = getattr(error.certificate_error, "verify_message", "it is invalid")
            raise UnansweredError(f"has a certificate that was refused ({why})") from None
        except aiohttp.ClientSSLError:
            raise UnansweredError("does not speak HTTPS under that name") from None
        except aiohttp.ClientConnectorError as error:
            why = os.strerror(error.errno).lower() if error.errno else "no connection"
            raise UnansweredError(f"cannot be reached ({why})") from None
        except aiohttp.ClientError, HttpProcessingError, EOFError, OSError:
            raise UnansweredError("broke off, or is not a Swarmix peer") from None
        self._traffic.bytes_received += framing.response_size(len(body))
        if response.status in _PROXY_FAILURES:
            raise UnansweredError(f"has a proxy that finds no peer (HTTP {response.status})")
        if response.status != 200:
            if body == b"wrong-key":
                raise OtherKeyError("gossips under another key")
            meaning = _MEANINGS.get(body.decode("latin-1"))
            raise DeclinedError(meaning or f"did not take our gossip (HTTP {response.status})")
        return body, host_number(target.host)

    async def _read(self, response: aiohttp.ClientResponse, transfer: _Transfer) -> bytes:
        size = response.content_length
        if response.status != 200:
            return await response.content.readexactly(min(size or 0, _GLANCE))
        if size is None or size > limits.MAX_MESSAGE_BYTES:
            raise RefusedError("oversized")
        # A stranger is known by its first bytes, and gets no room for the rest.
        pieces = [await response.content.readexactly(min(size, _GLANCE))]
        self._check(pieces[0])
        transfer.received(len(pieces[0]))
        async for piece in response.content.iter_any():
            pieces.append(piece)
            transfer.received(len(piece))
        return b"".join(pieces)


class _Transfer(aiohttp.Payload):
    """A request's body, which moves the exchange's deadline as bytes leave and arrive."""

    def __init__(self, envelope: bytes) -> None:
        super().__init__(envelope)
        self._size = len(envelope)
        self._pace = Pace(ALLOWANCE)
        self._deadline = asyncio.timeout(ALLOWANCE)
        self._transport: asyncio.Transport | None = None

    @asynccontextmanager
    async def timed(self) -> AsyncIterator[_Transfer]:
        try:
            async with self._deadline:
                yield self
        finally:
            if self._transport:  # merely closed, it would wait for ever to send what is left
                self._transport.abort()

    async def write(self, writer: Any) -> None:
        self._transport, envelope = writer.transport, memoryview(self._value)
        if self._transport and len(envelope) > PIECE:
            send_sparingly(self._transport)
        for start in range(0, len(envelope), PIECE):
            piece = envelope[start : start + PIECE]
            self._pace.sent(len(piece))
            self._move_deadline()
            await writer.write(piece)

    def received(self, size: int) -> None:
        self._pace.received(size)
        self._move_deadline()

    def _move_deadline(self) -> None:
        with suppress(RuntimeError):  # it has passed already
            self._deadline.reschedule(asyncio.get_running_loop().time() + self._pace.seconds_left)

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        raise TypeError("An envelope is not text.")


def _route(address: Address, target: Address) -> dict[str, Any]:
    """Connect to the checked IP address, but ask for the name and demand its certificate."""
    if not isinstance(address, HttpsAddress):
        return {"url": f"http://{target}/"}
    return {
        "url": f"https://{target}{address.path}",
        "headers": {"Host": address.authority, "User-Agent": framing.SERVER},
        "server_hostname": address.host,
        "ssl": tls(),
    }


@cache
def tls() -> ssl.SSLContext:
    """Trusts the system's authorities, and Mozilla's: Python on macOS may come with none."""
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


async def _resolve(partner: Partner) -> list[Address]:
    """Names are resolved here, afresh each time, so that the dialling rule sees what they mean."""
    host, port = Address.parse(partner.address)
    hosts = [host]
    if as_ip(host) is None:
        try:
            async with asyncio.timeout(PATIENCE):
                loop = asyncio.get_running_loop()
                found = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except OSError, UnicodeError:
            raise UnansweredError("has a name that does not resolve") from None
        hosts = list(dict.fromkeys(str(info[4][0]) for info in found))
    allowed = [
        Address(ip, port) for ip in hosts if as_ip(ip) and may_reach(ip, local=partner.local)
    ]
    if not allowed:
        raise UnansweredError("is not an address that a peer may dial")
    return allowed[:4]
