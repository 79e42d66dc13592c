"""The peer's clock: a cycle every interval, each exchange in a task of its own."""

import asyncio
import secrets
import time
from random import Random

from peer.errors import InputError, RefusedError
from peer.gossip.node import Exchange
from peer.members.swarm import NONCE_BYTES, nonce_of
from peer.service.peer import Peer
from peer.transport.dialler import Dialler, UnansweredError
from peer.transport.traffic import Traffic

HURRIED_INTERVAL = 0.1
MAX_UNDER_WAY = 16
REMEMBERED_NONCES = 1024
CUT_OFF_AFTER = 5  # cycles with no exchange either way


class Gossiper:
    def __init__(self, peer: Peer, traffic: Traffic, interval: float) -> None:
        self.interval = interval
        self.problem: str | None = None  # why the last exchange failed, if it did
        self.failures = 0  # in a row
        self._peer = peer
        self._traffic = traffic
        self._dialler = Dialler(peer.membership.swarm.check, traffic)
        self._nonces: dict[bytes, None] = {}
        self._under_way: dict[str, asyncio.Task[bool]] = {}
        self._jitter = Random()
        self._heard = -CUT_OFF_AFTER, 0  # the cycle of the last incoming exchange, and their count

    async def run(self, gate: asyncio.Event | None = None) -> None:
        peer, loop = self._peer, asyncio.get_running_loop()
        try:
            if gate:
                await gate.wait()
            while True:
                began = loop.time()
                peer.stirred.clear()
                # Jitter keeps peers that started together from staying in step. Exchanges left
                # over from earlier cycles mean overload, which more of them would only feed.
                pace = self._jitter.uniform(0.9, 1.1) + min(len(self._under_way), 3)
                due = began + self.interval * pace
                if exchange := self.cycle():
                    exchange.add_done_callback(self._hurry_on)
                alarm = loop.call_at(due, peer.stirred.set)
                await peer.stirred.wait()
                alarm.cancel()
                if (rest := min(due, began + HURRIED_INTERVAL) - loop.time()) > 0.001:
                    await asyncio.sleep(rest)
        finally:
            for task in self._under_way.values():
                task.cancel()
            await self._dialler.aclose()

    @property
    def is_cut_off(self) -> bool:
        node = self._peer.node
        silent = node.cycle - self._heard[0] >= CUT_OFF_AFTER and node.incoming == self._heard[1]
        return silent and (self.failures >= CUT_OFF_AFTER or not node.partners.answered)

    def _hurry_on(self, _: object) -> None:
        if self._peer.node.hurried:
            self._peer.stirred.set()

    def cycle(self) -> asyncio.Task[bool] | None:
        """Start an exchange, if there is anyone to dial. Its result is whether they answered."""
        node = self._peer.node
        if node.incoming != self._heard[1]:
            self._heard = node.cycle, node.incoming
        exchange = node.start(time.time())
        if exchange is None or len(self._under_way) >= MAX_UNDER_WAY:
            return None
        address = exchange.partner.address
        if address not in self._under_way:
            self._under_way[address] = asyncio.create_task(self._exchange(exchange), name=address)
        return self._under_way[address]

    async def _exchange(self, exchange: Exchange) -> bool:
        node, traffic, address = self._peer.node, self._traffic, exchange.partner.address
        problem = None
        try:
            while request := exchange.request:
                swarm, nonce = self._peer.membership.swarm, secrets.token_bytes(NONCE_BYTES)
                reply, host = await self._dialler.send(exchange.partner, swarm.seal(request, nonce))
                node.resume(exchange, swarm.open(reply, nonce), host, time.time())
        except UnansweredError as error:
            problem = f"{address} {error}."
        except RefusedError as refusal:
            traffic.refuse(refusal.reason, address)
            problem = f"{address} gave an answer that was refused ({refusal.reason})."
        except Exception as error:
            problem = f"The exchange with {address} failed: {error}"
            traffic.warn("dialling", problem, bug=not isinstance(error, InputError))
        finally:
            del self._under_way[address]
        if problem:
            node.fail(exchange)
            if address in node.partners.buddies:
                traffic.warn(f"buddy {address}", f"Buddy {problem} Retrying.")
        self.problem, self.failures = problem, self.failures + 1 if problem else 0
        traffic.exchanges["failed" if problem else "answered"] += 1
        self._peer.keep()
        return not problem

    async def answer(self, envelope: bytes, host: int) -> bytes:
        peer = self._peer
        swarm, nonce = peer.membership.swarm, nonce_of(envelope)
        message = swarm.open(envelope)
        if nonce in self._nonces:
            raise RefusedError("replayed")
        self._nonces[nonce] = None
        if len(self._nonces) > REMEMBERED_NONCES:
            del self._nonces[next(iter(self._nonces))]
        reply = peer.node.answer(message, host, time.time())
        peer.keep()
        if peer.node.incoming == 1:
            peer.stirred.set()  # our first caller: return the visit
        return swarm.seal(reply, secrets.token_bytes(NONCE_BYTES), answering=nonce)

    async def spread(self, rounds: int, seconds: float) -> int:
        """Make some exchanges right now, and count the peers that answered in time."""
        earlier, answered = set(self._under_way.values()), set()
        for _ in range(rounds):
            if task := self.cycle():  # one that was under way lacks the news, but has to end first
                done, _ = await asyncio.wait([task], timeout=seconds / rounds)
                answered |= {task.get_name() for task in done - earlier if task.result()}
        return len(answered)
