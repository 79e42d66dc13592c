"""The gossip listener. It faces the network, so everything that it holds is bounded."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web
from aiohttp.http import HttpProcessingError

from peer import limits
from peer.errors import InputError, RefusedError
from peer.gossip import framing
from peer.gossip.address import LOCAL, host_number
from peer.members.swarm import HEADER_BYTES
from peer.transport.traffic import Traffic

DEADLINE = 30.0  # seconds that a connection may last
MAX_CONNECTIONS = 96
MAX_PER_HOST = 16
MAX_BUFFERED = 3 * limits.MAX_MESSAGE_BYTES  # of which one host gets a third
SMALL = 64 * 1024  # a message of this size always has room
RATE, BURST = 20.0, 100.0  # requests from one host: a second, and at once
_REMEMBERED = 1024  # hosts' allowances
_STATUS = {"oversized": 413, "wrong-swarm": 403, "unauthentic": 403, "busy": 429}
_HEADERS = {"Server": framing.SERVER}

Answer = Callable[[bytes, int], Awaitable[bytes]]  # from an envelope and its host, the answer


@dataclass
class _Connection:
    transport: asyncio.Transport
    host: int
    deadline: asyncio.TimerHandle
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
    def __init__(self, check: Callable[[bytes], None], answer: Answer, traffic: Traffic) -> None:
        """`check` refuses an envelope by its first bytes."""
        super().__init__(
            self._handle,
            logger=_Tally(traffic),
            access_log=None,
            auto_decompress=False,
            tcp_keepalive=False,
            lingering_time=0.25,
            max_headers=16,
        )
        self._check = check
        self._respond = answer
        self._traffic = traffic
        self._open: dict[object, _Connection] = {}
        self._allowances: dict[int, tuple[float, float]] = {}

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        """Room is made by ending the oldest, so that idle connections cannot shut others out."""
        super().connection_made(handler, transport)
        host = host_number((transport.get_extra_info("peername") or [""])[0])
        if len(self._open) >= MAX_PER_HOST:
            same = [key for key, other in self._open.items() if other.host == host]
            if len(same) >= (MAX_CONNECTIONS if host == LOCAL else MAX_PER_HOST):
                self._end(same[0], "crowded")
            elif len(self._open) >= MAX_CONNECTIONS:
                self._end(next(iter(self._open)), "crowded")
        deadline = asyncio.get_running_loop().call_later(DEADLINE, self._end, handler, "slow")
        self._open[handler] = _Connection(transport, host, deadline)

    def connection_lost(
        self, handler: web.RequestHandler, exc: BaseException | None = None
    ) -> None:
        super().connection_lost(handler, exc)
        if connection := self._open.pop(handler, None):
            connection.deadline.cancel()

    def _end(self, handler: object, reason: str) -> None:
        connection = self._open.pop(handler)
        connection.deadline.cancel()
        connection.transport.abort()
        self._traffic.refuse(reason, "a client")

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        try:
            response = web.Response(body=await self._answer(request), headers=_HEADERS)
        except RefusedError as refusal:
            self._hold(request, 0)
            self._traffic.refuse(refusal.reason, request.remote or "a client")
            status = 404 if request.path != "/" else _STATUS.get(refusal.reason, 400)
            response = web.Response(status=status, text=refusal.reason, headers=_HEADERS)
        except Exception as error:
            bug = not isinstance(error, InputError)  # a researcher's similarity may fail
            self._traffic.warn("answering", f"Could not answer a peer: {error}", bug=bug)
            response = web.Response(status=500, headers=_HEADERS)
        response.force_close()
        return response

    async def _answer(self, request: web.BaseRequest) -> bytes:
        traffic = self._traffic
        host = host_number(request.remote or "")
        self._charge(host)
        envelope = await self._read(request)
        traffic.bytes_received += framing.request_size(len(envelope), request.host)
        sealed = await self._respond(envelope, host)
        self._hold(request, len(sealed))  # a caller that never reads would keep it here
        traffic.answered += 1
        traffic.bytes_sent += framing.response_size(len(sealed))
        return sealed

    def _charge(self, host: int) -> None:
        if host == LOCAL:
            return
        now = time.monotonic()
        left, then = self._allowances.pop(host, (BURST, now))
        left = min(BURST, left + (now - then) * RATE)
        self._allowances[host] = left - (left >= 1), now
        if len(self._allowances) > _REMEMBERED:
            del self._allowances[next(iter(self._allowances))]
        if left < 1:
            raise RefusedError("busy")

    def _hold(self, request: web.BaseRequest, size: int) -> None:
        if own := self._open.get(request.protocol):
            own.held = size
        if own and size > SMALL:
            same = sum(other.held for other in self._open.values() if other.host == own.host)
            greedy = own.host != LOCAL and same > limits.MAX_MESSAGE_BYTES
            if greedy or sum(other.held for other in self._open.values()) > MAX_BUFFERED:
                raise RefusedError("busy")

    async def _read(self, request: web.BaseRequest) -> bytes:
        size = request.content_length
        if (request.method, request.raw_path) != ("POST", "/") or size is None:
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
                if len(body) >= HEADER_BYTES:
                    self._check(bytes(body[:HEADER_BYTES]))
                self._hold(request, len(body))
            return bytes(body)
        except (OSError, HttpProcessingError, web.RequestPayloadError):
            raise RefusedError("truncated") from None
        finally:
            body.clear()  # aiohttp keeps a broken stream's error, and its traceback keeps this
