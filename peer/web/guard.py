"""Who may use the API: the token's holder and paired devices or, under --no-auth, any program."""

import hmac
import secrets
import time
from typing import NamedTuple

from aiohttp import web

from peer.errors import InputError
from peer.gossip.address import is_loopback
from peer.service.schema import Token
from peer.service.schema.devices import NewDevice, Pairing
from peer.web.devices import Devices

TICKET_SECONDS = 300
_MAX_TICKETS = 16


class _Ticket(NamedTuple):
    expires: float
    device: str | None  # the name of the device that it pairs, if it does


class Guard:
    def __init__(self, token: str, host: str, devices: Devices, *, auth: bool) -> None:
        self._token = token
        self._expected = token.encode() if auth else None
        self._devices = devices
        self._host = host.lower()
        self._known_host = ""
        self._tickets: dict[str, _Ticket] = {}

    def check(self, request: web.BaseRequest, *, for_devices: bool = True) -> None:
        if self._expected:
            self._check_token(request, self._expected, for_devices)
        else:
            check_origin(request)
            if request.headers.get("Host") != self._known_host:
                check_host(request, self._host)
                self._known_host = request.host

    def _check_token(self, request: web.BaseRequest, expected: bytes, for_devices: bool) -> None:
        header = request.headers.get("Authorization", "").encode("utf-8", "replace")
        token = header[7:] if header[:7].lower() == b"bearer " else b""
        if hmac.compare_digest(token, expected):
            return
        if not self._devices.admits(token):
            raise web.HTTPUnauthorized(
                text="Send `Authorization: Bearer TOKEN`; `swarmix token` prints the token.",
                headers={"WWW-Authenticate": "Bearer"},
            )
        if not for_devices:
            raise web.HTTPForbidden(text="A paired device may not do this. Use the peer's machine.")

    async def ticket(self) -> Token:
        """A stand-in for the token that works once, since others can see a browser's arguments."""
        return Token(self._issue(None))

    async def pairing(self, body: NewDevice) -> Pairing:
        """A link that works once, and gives the device that opens it a token of its own."""
        if not self._devices.origin:
            raise InputError(
                "A phone cannot reach this peer. Put its API behind an HTTPS proxy or VPN, and"
                " start it with `swarmix run --public-url https://…`."
            )
        return Pairing(f"{self._devices.origin}/#ticket={self._issue(body.name)}")

    def _issue(self, device: str | None) -> str:
        ticket = secrets.token_hex(24)
        self._tickets = dict(list(self._tickets.items())[-_MAX_TICKETS:])
        self._tickets[ticket] = _Ticket(time.monotonic() + TICKET_SECONDS, device)
        return ticket

    async def redeem(self, body: Token) -> Token:
        """Exchange a ticket for a token."""
        ticket = self._tickets.pop(body.token, None)
        if not ticket or ticket.expires < time.monotonic():
            raise web.HTTPForbidden(text="That link is used up. Run `swarmix open` again.")
        return Token(self._devices.pair(ticket.device) if ticket.device else self._token)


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
