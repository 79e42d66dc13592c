"""The peer's gossip on the network: a cycle whenever one is due, and an answer for each caller."""

import asyncio
import secrets
import time
from random import Random

from peer.bounded import remember
from peer.errors import RefusedError
from peer.gossip import wire
from peer.gossip.envelope import NONCE_BYTES, Envelopes, Sealable, is_knock, nonce_of
from peer.gossip.exchange import Exchange
from peer.gossip.pacing import Pacing
from peer.gossip.partners import Partner
from peer.service.peer import Peer
from peer.transport.dialler import Dialler, OtherKeyError, UnansweredError
from peer.transport.traffic import Traffic

HURRIED_INTERVAL = 0.1
MAX_UNDER_WAY = 16
REMEMBERED_NONCES = 1024
CUT_OFF_AFTER = 5  # cycles with no exchange either way


class Gossiper:
    def __init__(self, peer: Peer, traffic: Traffic, interval: float | None) -> None:
        """With no interval, the peer rests while nothing changes."""
        self._pacing = Pacing(peer.node, interval, Random())
        self.interval = self._pacing.interval
        self.problem: str | None = None  # why the last exchange failed, if it did
        self.failures = 0  # in a row
        self.envelopes = Envelopes(peer.node.identity, peer.node.swarm, lambda: peer.node.gate.key)
        self._peer = peer
        self._traffic = traffic
        self._dialler = Dialler(self.envelopes.check, traffic)
        self._under_way: dict[str, asyncio.Task[None]] = {}
        self._nonces: dict[bytes, None] = {}
        self._jitter = Random()

    async def run(self, gate: asyncio.Event | None = None) -> None:
        peer, loop = self._peer, asyncio.get_running_loop()
        try:
            if gate:
                await gate.wait()
            while True:
                began = loop.time()
                peer.wake.clear()
                # Jitter keeps peers that started together from staying in step. Exchanges left
                # over from earlier cycles mean overload, which more of them would only feed.
                pace = self._jitter.uniform(0.9, 1.1) + min(len(self._under_way), 3)
                due = began + self.interval * pace
                if self._pacing.is_due(time.time()):
                    for exchange in self.cycle():
                        exchange.add_done_callback(self._hurry_on)
                alarm = loop.call_at(due, peer.wake.set)
                await peer.wake.wait()
                alarm.cancel()
                if (rest := min(due, began + HURRIED_INTERVAL) - loop.time()) > 0.001:
                    await asyncio.sleep(rest)
        finally:
            for task in self._under_way.values():
                task.cancel()
            await self._dialler.aclose()

    def stir(self) -> None:
        """The owner wants what is new, so a resting peer dials now."""
        if self._pacing.stir(time.time()):
            self._peer.wake.set()

    @property
    def is_cut_off(self) -> bool:
        """Nobody answers, and the callers are overdue: at their pace, and at ours."""
        pacing = self._pacing
        overdue = time.time() > pacing.call_due + CUT_OFF_AFTER * self.interval
        failing = self.failures >= CUT_OFF_AFTER and not pacing.is_trying
        return overdue and (failing or not self._peer.node.partners.answered)

    def _hurry_on(self, _: object) -> None:
        if self._peer.node.hurried or self._pacing.is_trying:
            self._peer.wake.set()

    def cycle(self) -> list[asyncio.Task[None]]:
        """Start this cycle's exchanges. One that is under way with the same partner stands in."""
        tasks = []
        for exchange in self._pacing.start(time.time()):
            address = exchange.partner.address
            if address not in self._under_way and len(self._under_way) < MAX_UNDER_WAY:
                self._under_way[address] = asyncio.create_task(self._exchange(exchange))
            if address in self._under_way:
                tasks.append(self._under_way[address])
        self._peer.react()
        return tasks

    async def spread(self, rounds: int, seconds: float) -> None:
        """Run some cycles right now, each as soon as the last is over or has had its time."""
        self._pacing.stir(time.time())
        for _ in range(rounds):
            if tasks := self.cycle():
                await asyncio.wait(tasks, timeout=seconds / rounds)

    async def _exchange(self, exchange: Exchange) -> None:
        node, traffic, address = self._peer.node, self._traffic, exchange.partner.address
        problem = None
        try:
            if not await self._converse(exchange):
                await self._knock(exchange.partner)
        except UnansweredError as error:
            problem = f"{address} {error}."
        except RefusedError as refusal:
            traffic.refuse(refusal.reason, address)
            problem = f"{address} gave an answer that was refused ({refusal.reason})."
        except Exception as error:
            problem = f"The exchange with {address} failed: {error}"
            traffic.warn("dialling", problem, bug=True)
        finally:
            del self._under_way[address]
        if problem:
            node.fail(exchange)
            if address in node.partners.buddies:
                traffic.warn(f"buddy {address}", f"Buddy {problem} Retrying.")
        self.problem, self.failures = problem, self.failures + 1 if problem else 0
        traffic.exchanges["failed" if problem else "answered"] += 1
        self._peer.react()
        await self._peer.saver.flush()

    async def _converse(self, exchange: Exchange) -> bool:
        """False if the two do not have the same gossip key."""
        node = self._peer.node
        try:
            while request := exchange.request:
                self._pacing.stamp(request, time.time(), answering=False)
                answer, host = await self._ask(exchange.partner, request)
                node.resume(exchange, answer, host, time.time())
                self._pacing.hear(answer, time.time(), exchange.partner)
        except OtherKeyError:
            return False
        except RefusedError as refusal:
            if refusal.reason != "wrong-key":
                raise
            return False
        return True

    async def _knock(self, partner: Partner) -> None:
        """Each side shows its admission, and gives its key and decrees if the other is welcome."""
        node, key = self._peer.node, self._peer.node.gate.key
        answer, _ = await self._ask(partner, node.gate.knock())
        reply = node.knocked(answer, time.time())
        await self._ask(partner, reply)
        if node.gate.key != key:
            self._peer.wake.set()
        if not reply.box:
            raise UnansweredError("is not, or no longer, a member")
        if not answer.box:
            raise UnansweredError("did not let this peer in")

    async def _ask[T: Sealable](self, partner: Partner, content: T) -> tuple[T, int]:
        envelope = await self._seal(content)
        sealed, host = await self._dialler.send(partner, envelope)
        return self.envelopes.open(sealed, type(content), nonce_of(envelope)), host

    async def answer(self, envelope: bytes, host: int) -> bytes:
        node, nonce = self._peer.node, nonce_of(envelope)
        if is_knock(envelope):
            knock = self._open_once(envelope, wire.Knock)
            return await self._seal(node.knocked(knock, time.time()), answering=nonce)
        request = self._open_once(envelope, wire.Message)
        if node.gate.verdict:
            raise RefusedError("removed")
        answer = node.answer(request, host, time.time())
        if not request.survey:
            self._pacing.hear(request, time.time())
            self._pacing.stamp(answer, time.time(), answering=True)
        return await self._seal(answer, answering=nonce)

    def _open_once[T: Sealable](self, envelope: bytes, kind: type[T]) -> T:
        content, nonce = self.envelopes.open(envelope, kind), nonce_of(envelope)
        if nonce in self._nonces:
            raise RefusedError("replayed")
        remember(self._nonces, nonce, None, REMEMBERED_NONCES)
        return content

    async def _seal(self, content: Sealable, answering: bytes = b"") -> bytes:
        """A message confirms all that its sender has heard, so that is stored first."""
        self._peer.react()
        stored = await self._peer.saver.flush()
        if isinstance(content, wire.Message):
            content.unsaved = not stored
        return self.envelopes.seal(content, secrets.token_bytes(NONCE_BYTES), answering)
