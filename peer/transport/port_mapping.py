"""Keeps a port on the home router forwarded to the listener, for as long as the peer runs."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from peer.errors import InputError, RouterError
from peer.gossip.address import Address, is_loopback, is_wildcard
from peer.transport import sockets

if TYPE_CHECKING:
    from peer.transport.router import Router

_FAREWELL_SECONDS = 2


class PortMapping:
    def __init__(self, listen: Address) -> None:
        if is_loopback(listen.host) or (":" in listen.host and not is_wildcard(listen.host)):
            raise InputError("--map-port needs a listener on the LAN: add --listen 0.0.0.0:7470.")
        self.address: Address | None = None  # on the Internet
        self.problem: str | None = None
        self._listen = listen._replace(host="0.0.0.0") if is_wildcard(listen.host) else listen
        self._held: tuple[Router, int] | None = None

    async def renew(self) -> None:
        """Ask afresh: the router may have restarted, or have a new address, or be another one."""
        from peer.transport.router import Router  # some megabytes that most peers can save

        inside = sockets.reachable(self._listen, ())
        try:
            router = await Router.find(inside.host)
            port = await router.forward(inside, self._held[1] if self._held else inside.port)
        except RouterError as error:
            self.address, self.problem = None, f"No port is mapped: {error}."
        else:
            self._held = router, port
            self.address, self.problem = Address(router.host, port), None

    async def aclose(self) -> None:
        if self._held:
            router, port = self._held
            with suppress(RouterError, TimeoutError):  # then the lease runs out by itself
                await asyncio.wait_for(router.give_back(port), _FAREWELL_SECONDS)
