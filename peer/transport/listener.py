"""The gossip listener. It faces the network, so everything that it holds is bounded."""

import asyncio
import logging
import math
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web
from aiohttp.http import HttpProcessingError

from peer import limits
from peer.bounded import remember
from peer.errors import InputError, RefusedError
from peer.gossip import framing
from peer.gossip.address import LOCAL, host_number
from peer.gossip.envelope import HEADER_BYTES
from peer.transport.pace import Pace, send_sparingly
from peer.transport.proxy import UNNAMED, Proxy
from peer.transport.traffic import Traffic

ALLOWANCE = 30.0  # seconds that a connection has, besides those that its bytes buy
MAX_CONNECTIONS = 96
MAX_PER_HOST = 16
MAX_BUFFERED = 3 * limits.MAX_MESSAGE_BYTES  # of which one host gets a third
SMALL = 64 * 1024  # a message of this size always has room
RATE, BURST = 20.0, 100.0  # requests from one host: a second, and at once
_REMEMBERED = 1024  # hosts' allowances
_STATUS = {
    "oversized": 413,
    "wrong-swarm": 403,
    "wrong-key": 403,
    "unauthentic": 403,
    "removed": 403,
    "busy": 429,
}
_HEADERS = {"Server": framing.SERVER}
_UNNAMED = (
    "A caller came with no address in X-Forwarded-For. All such share the quotas of one host:"
    " have the proxy set that header."
)

Answer = Callable[[bytes, int], Awaitable[bytes]]  # from an envelope and its host, the answer


@dataclass
class _Connection:
    transport: asyncio.Transport
    host: int | None
    pace: Pace
    alarm: asyncio.TimerHandle
    moved: int = 0  # bytes of its request so far, and then of its answer too
    unsent: int = 0  # bytes of its answer that have bought no time yet
    held: int = 0  # bytes of its request or its answer that are in memory


class _Tally(logging.Logger):
    """Takes aiohttp's complaints about broken HTTP, which would be a traceback each."""

    def __init__(self, traffic: Traffic) -> None:
        super().__init__("swarmix.listener", logging.DEBUG)  # where it puts what is not HTTP
        self._traffic = traffic

    def handle(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            self._traffic.refuse("malformed", "a client")


class Listener(web.Server):
    def __init__(
        self,
        check: Callable[[bytes], None],
        answer: Answer,
        traffic: Traffic,
        proxy: Proxy | None = None,
    ) -> None:
        """`check` refuses an envelope by its first bytes."""
        super().__init__(
            self._handle,
            logger=_Tally(traffic),
            access_log=None,
            auto_decompress=False,
            tcp_keepalive=False,
            lingering_time=0.25,
            max_headers=32,
        )
        # The peer sends `probe` to its own address, and knows by `proof` that it arrived here.
        self.probe, self.proof = secrets.token_bytes(32), secrets.token_bytes(32)
        self.last_called = -math.inf  # by a member on another machine
        self._check = check
        self._respond = answer
        self._traffic = traffic
        self._proxy = proxy or Proxy()
        self._open: dict[object, _Connection] = {}
        self._allowances: dict[int, tuple[float, float]] = {}

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        remote = (transport.get_extra_info("peername") or [""])[0]
        # Whom a proxy speaks for is known only once the request's head has come.
        host = None if self._proxy.is_at(remote) else host_number(remote)
        if host is not None:
            self._make_room_for(host)
        if len(self._open) >= MAX_CONNECTIONS:
            self._evict(list(self._open))
        alarm = asyncio.get_running_loop().call_later(ALLOWANCE, self._check_pace, handler)
        self._open[handler] = _Connection(transport, host, Pace(ALLOWANCE), alarm)

    def connection_lost(
        self, handler: web.RequestHandler, exc: BaseException | None = None
    ) -> None:
        super().connection_lost(handler, exc)
        if connection := self._open.pop(handler, None):
            connection.alarm.cancel()

    def _make_room_for(self, host: int) -> None:
        same = [handler for handler, other in self._open.items() if other.host == host]
        if len(same) >= MAX_PER_HOST:
            self._evict(same)

    def _evict(self, handlers: list[object]) -> None:
        """End the oldest of the half that has moved least.

        So idle connections shut nobody out, and a long transfer outlives those that come and go.
        """
        sizes = [self._open[handler].moved for handler in handlers]
        middle = sorted(sizes)[(len(sizes) - 1) // 2]
        oldest = next(h for h, size in zip(handlers, sizes, strict=True) if size <= middle)
        self._end(oldest, "crowded")

    def _check_pace(self, handler: object) -> None:
        connection = self._open[handler]
        if connection.unsent:
            unsent = min(connection.unsent, connection.transport.get_write_buffer_size())
            connection.pace.sent(connection.unsent - unsent)
            connection.unsent = unsent
        if (seconds := connection.pace.seconds_left) <= 0:
            self._end(handler, "slow")
        else:
            loop = asyncio.get_running_loop()
            connection.alarm = loop.call_later(seconds, self._check_pace, handler)

    def _end(self, handler: object, reason: str) -> None:
        connection = self._open.pop(handler)
        connection.alarm.cancel()
        connection.transport.abort()
        self._traffic.refuse(reason, "a client")

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            sealed = await self._answer(request)
            if len(sealed) > SMALL:
                return await _stream(request, sealed)
            response = web.Response(body=sealed, headers=_HEADERS)
        except RefusedError as refusal:
            if own := self._open.get(request.protocol):
                own.held = 0
            self._traffic.refuse(refusal.reason, request.remote or "a client")
            status = _STATUS.get(refusal.reason, 400) if self._proxy.serves(request.path) else 404
            response = web.Response(status=status, text=refusal.reason, headers=_HEADERS)
        except Exception as error:
            bug = not isinstance(error, InputError)  # a researcher's similarity may fail
            self._traffic.warn("answering", f"Could not answer a peer: {error}", bug=bug)
            response = web.Response(status=500, headers=_HEADERS)
        response.force_close()
        return response

    async def _answer(self, request: web.BaseRequest) -> bytes:
        traffic = self._traffic
        if not (own := self._open.get(request.protocol)):
            raise RefusedError("truncated")
        host = self._proxy.host(request)
        if own.host is None and host != LOCAL:
            self._make_room_for(host)
        own.host = host
        self._charge(host)
        envelope = await self._read(request, own)
        if envelope == self.probe:
            return self.proof
        traffic.bytes_received += framing.request_size(len(envelope), request.host)
        sealed = await self._respond(envelope, host)
        self._hold(own, len(sealed))  # a caller that never reads would keep it here
        own.moved += len(sealed)
        own.unsent = len(sealed)
        if host != LOCAL:
            self.last_called = time.monotonic()
        if host == UNNAMED:
            traffic.warn("unnamed", _UNNAMED)
        traffic.answered += 1
        traffic.bytes_sent += framing.response_size(len(sealed))
        return sealed

    def _charge(self, host: int) -> None:
        if host == LOCAL:
            return
        now = time.monotonic()
        left, then = self._allowances.get(host, (BURST, now))
        left = min(BURST, left + (now - then) * RATE)
        remember(self._allowances, host, (left - (left >= 1), now), _REMEMBERED)
        if left < 1:
            raise RefusedError("busy")

    def _hold(self, own: _Connection, size: int) -> None:
        own.held = size
        if size > SMALL:
            same = sum(other.held for other in self._open.values() if other.host == own.host)
            greedy = own.host != LOCAL and same > limits.MAX_MESSAGE_BYTES
            if greedy or sum(other.held for other in self._open.values()) > MAX_BUFFERED:
                raise RefusedError("busy")

    async def _read(self, request: web.BaseRequest, own: _Connection) -> bytes:
        size = request.content_length
        if request.method != "POST" or not self._proxy.serves(request.raw_path) or size is None:
            raise RefusedError("not-gossip")
        if size > limits.MAX_MESSAGE_BYTES:
            raise RefusedError("oversized")
        if "Content-Encoding" in request.headers:
            raise RefusedError("compressed")
        body = bytearray()
        try:
            while len(body) < size:
                chunk = await request.content.readany()
                if not chunk:
                    raise RefusedError("truncated")
                body += chunk
                if len(body) >= HEADER_BYTES and not self.probe.startswith(body):
                    self._check(bytes(body[:HEADER_BYTES]))
                self._hold(own, len(body))
                own.moved = len(body)
                own.pace.received(len(chunk))
            return bytes(body)
        except OSError, HttpProcessingError, web.RequestPayloadError:
            raise RefusedError("truncated") from None
        finally:
            body.clear()  # aiohttp keeps a broken stream's error, and its traceback keeps this


async def _stream(request: web.BaseRequest, sealed: bytes) -> web.StreamResponse:
    """A plain response would join its head and body, and so hold the body twice."""
    response = web.StreamResponse(headers=_HEADERS)
    response.content_length = len(sealed)
    response.force_close()
    if request.transport:
        send_sparingly(request.transport)
    with suppress(ConnectionError):
        await response.prepare(request)
        await response.write(sealed)
    return response
