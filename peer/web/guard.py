"""Who may use the API: the token's holder or, under --no-auth, programs but no foreign page."""

import hmac
import secrets
import time

from aiohttp import web

from peer.gossip.address import is_loopback
from peer.service.schema import Token

TICKET_SECONDS = 300
_MAX_TICKETS = 16


class Guard:
    def __init__(self, token: str, host: str, *, auth: bool) -> None:
        self._token = token
        self._expected = f"Bearer {token}".encode() if auth else None
        self._host = host.lower()
        self._known_host = ""
        self._tickets: dict[str, float] = {}

    def check(self, request: web.BaseRequest) -> None:
        headers = request.headers
        if self._expected:
            given = headers.get("Authorization", "").encode("utf-8", "replace")
            if (
                not hmac.compare_digest(b"Bearer" + given[6:], self._expected)
                or given[:6].lower() != b"bearer"
            ):
                raise web.HTTPUnauthorized(
                    text="Send `Authorization: Bearer TOKEN`; `swarmix token` prints the token.",
                    headers={"WWW-Authenticate": "Bearer"},
                )
        else:
            check_origin(request)
            if headers.get("Host") != self._known_host:
                check_host(request, self._host)
                self._known_host = request.host

    async def ticket(self) -> Token:
        """A stand-in for the token that works once, since others can see a browser's arguments."""
        ticket = secrets.token_hex(24)
        self._tickets = dict(list(self._tickets.items())[-_MAX_TICKETS:])
        self._tickets[ticket] = time.monotonic() + TICKET_SECONDS
        return Token(ticket)

    async def redeem(self, body: Token) -> Token:
        """Exchange a ticket for the token."""
        if self._tickets.pop(body.token, 0) < time.monotonic():
            raise web.HTTPForbidden(text="That link is used up. Run `swarmix open` again.")
        return Token(self._token)


def check_host(request: web.BaseRequest, own_host: str) -> None:
    """A page on a name that was pointed at this machine would pass for the same origin."""
    host = request.host.lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    bound = (request.get_extra_info("sockname") or [""])[0]
    if not (is_loopback(name) or name in (own_host, bound)):
        raise web.HTTPForbidden(text="This server does not answer to that Host.")


def check_origin(request: web.BaseRequest) -> None:
    if request.method not in ("GET", "HEAD"):
        origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
        foreign = origin is not None and origin.partition("://")[2] != request.host
        if foreign or site in ("cross-site", "same-site"):
            raise web.HTTPForbidden(text="Another site's page may not change anything here.")
