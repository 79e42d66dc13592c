"""The address that a peer tells others: finding it, following it, and trying whether it answers."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import aclosing

from peer.errors import RefusedError
from peer.gossip.address import Address
from peer.gossip.partners import Partner
from peer.transport import sockets
from peer.transport.dialler import DeclinedError, Dialler, UnansweredError
from peer.transport.listener import Listener
from peer.transport.port_mapping import PortMapping
from peer.transport.traffic import Traffic

FOLLOW_SECONDS = 30.0  # a laptop changes networks without a restart
RENEW_SECONDS = 300.0
CHECK_SECONDS = 3600.0  # between calls to an address that answered, each of which costs bytes
_FIRST_RETRY_SECONDS = 2.0

log = logging.getLogger("swarmix")


class Advertiser:
    def __init__(
        self,
        listen: Address,
        advertised: Address | None,
        *,
        map_port: bool,
    ) -> None:
        self._listen = listen
        self._advertised = advertised
        self._mapping = PortMapping(listen) if map_port else None
        self._silence: str | None = None  # what came of calling our own address, if no answer
        self._listener: Listener | None = None

    def address(self, buddies: Iterable[str]) -> str:
        return str(self._public or sockets.reachable(self._listen, buddies))

    @property
    def _public(self) -> Address | None:
        return self._advertised or (self._mapping.address if self._mapping else None)

    @property
    def problem(self) -> str | None:
        """Why others may be unable to dial in."""
        if self._mapping and self._mapping.problem:
            return self._mapping.problem
        if self._listener and time.monotonic() - self._listener.last_called < CHECK_SECONDS:
            return None
        return self._silence

    async def map_port(self) -> None:
        """Ask the router, if the owner wants that."""
        if self._mapping:
            await self._mapping.renew()

    async def aclose(self) -> None:
        if self._mapping:
            await self._mapping.aclose()

    async def run(
        self, listener: Listener, move: Callable[[], None], gate: asyncio.Event | None
    ) -> None:
        """`move` is called whenever the address may have changed."""
        self._listener = listener
        if gate:
            await gate.wait()
        async with asyncio.TaskGroup() as tasks:
            if self._advertised or self._mapping:
                tasks.create_task(self._keep_open(listener, move))
            while True:
                await asyncio.sleep(FOLLOW_SECONDS)
                move()

    async def _keep_open(self, listener: Listener, move: Callable[[], None]) -> None:
        """After a failure, look again soon: the proxy or the network may just be starting."""
        retry, logged = _FIRST_RETRY_SECONDS, None
        called, due = None, 0.0
        while True:
            if self.problem or self._public != called or time.monotonic() > due:
                called, due = self._public, time.monotonic() + CHECK_SECONDS
                self._silence = await _call(called, listener) if called else None
            if (problem := self.problem) and problem != logged:
                log.warning("%s", problem)
            logged = problem
            await asyncio.sleep(min(retry, RENEW_SECONDS) if problem else RENEW_SECONDS)
            retry = min(2 * retry, RENEW_SECONDS) if problem else _FIRST_RETRY_SECONDS
            await self.map_port()
            move()


async def _call(address: Address, listener: Listener) -> str | None:
    """Call our own address, and say what is wrong if our own listener does not answer."""
    why = "leads to something else"
    async with aclosing(Dialler(lambda _: None, Traffic())) as dialler:
        try:
            answer, _ = await dialler.send(Partner(str(address), True), listener.probe)
            if answer == listener.proof:
                return None
        except DeclinedError, RefusedError:
            pass
        except UnansweredError as error:
            why = str(error)
    return (
        f"Your address does not answer: {address} {why}. Check the forwarded port, the firewall or"
        " the proxy. If the router only fails calls from inside, this ends when a friend dials in."
    )
