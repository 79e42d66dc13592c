"""A simulated network for the daemon's own nodes, with loss, cuts, NAT and byte counts.

Records' signatures are real, and each is checked once for everyone. Envelopes are only counted.
"""

from collections.abc import Sequence
from functools import cache
from random import Random

from bootstrap.buddies import buddy_graph
from bootstrap.lab.score_table import ScoreTable
from bootstrap.lab.vicinity import VicinityNode
from peer import codec
from peer.errors import RefusedError
from peer.gossip import framing, wire
from peer.gossip.address import Address, host_number
from peer.gossip.entry import Entry
from peer.gossip.envelope import ENVELOPE_BYTES
from peer.gossip.exchange import Exchange
from peer.gossip.node import Node
from peer.gossip.paper import make_node
from peer.gossip.record import PROFILE, Record
from peer.gossip.settings import Settings
from peer.items.domains import FILMS
from peer.members import admission
from peer.members.identity import Identity
from peer.members.membership import Membership
from peer.members.swarm import Swarm
from peer.profile import EMPTY, Profile

INTERVAL = 10.0
EPOCH = 1.8e9
ROSTER = 128  # members that a node lists. Gossip needs no more, and the rest would fill the memory


class Network:
    """Peers are numbered as their profiles are. Peer 0 is the founder, and the usual inviter."""

    def __init__(
        self,
        profiles: Sequence[Profile | Sequence[Profile]],
        settings: Settings,
        seed: int,
        *,
        vicinity: int = 0,
        table: ScoreTable | None = None,
        inviters: Sequence[int] = (),
    ) -> None:
        """A peer has a profile, or one in each of several domains.

        With `vicinity`, the peers run that baseline, and send so many entries at a time.
        """
        self.settings = settings
        self.rng = Random(seed)
        self.now = EPOCH
        self.nodes: list[Node] = []
        self.peer_of: dict[bytes, int] = {}
        self.online: set[int] = set()
        self.loss = 0.0  # the chance that one message is lost
        self.cut: set[int] = set()  # these peers and the rest cannot reach each other
        self.nat: set[int] = set()  # these can dial out only
        self.skew: dict[int, float] = {}  # how wrong a peer's clock is
        self.bytes = 0
        self.exchanges = 0
        self.unanswered = 0
        self.incoming: list[int] = []
        self._vicinity = vicinity
        self._table = table
        self._read = cache(self._record)
        self._profiles: dict[tuple[str, bytes | None], Profile] = {}
        self._admissions: list[bytes] = []
        self._shared: list[dict[str, Profile]] = []
        self.domain = next((one.domain for own in profiles for one in _each(own)), FILMS)
        self._listening: dict[str, int] = {}
        self._hosts: list[int] = []
        self._addresses = 0
        for peer, profile in enumerate(profiles):
            self.add(profile, inviter=inviters[peer] if inviters else 0)
        for node, buddies in zip(self.nodes, buddy_graph(len(profiles), self.rng), strict=True):
            node.partners.befriend(self.nodes[buddy].reach.address for buddy in buddies)

    def add(
        self,
        profiles: Profile | Sequence[Profile],
        buddy: int | None = None,
        address: str | None = None,
        inviter: int = 0,
    ) -> int:
        peer, identity = len(self.nodes), Identity(self.rng.randbytes(32))
        if not self.nodes:
            self.swarm = Swarm(self.rng.randbytes(32), identity.key)
        self._admissions.append(self.admit(identity, inviter) if self.nodes else b"")
        self.nodes.append(self._blank(peer, identity, buddy))
        self.peer_of[identity.id] = peer
        self.incoming.append(0)
        self._hosts.append(0)
        self._shared.append({})
        self.move(peer, address)
        self.share(peer, *_each(profiles))
        return peer

    def admit(self, member: Identity, inviter: int = 0) -> bytes:
        """An admission by that peer's invite."""
        by, inviters = self.nodes[inviter].identity, self._admissions[inviter]
        secret = by.derive(b"ticket")
        ticket = admission.issue(by, inviters, self.swarm, secret, 0, False)
        return admission.redeem(inviters, ticket, secret, self.swarm, member.key)

    def share(self, peer: int, *profiles: Profile) -> None:
        """Replace all that a peer shares."""
        self._shared[peer] = {profile.domain: profile for profile in profiles}
        self._profiles |= {(PROFILE + one.domain, one.encoded): one for one in profiles}
        self.nodes[peer].share(self._shared[peer], self.clock(peer))

    def profile(self, peer: int) -> Profile:
        return self._shared[peer].get(self.domain, EMPTY)

    def reinstall(self, peer: int, buddy: int) -> None:
        """The same person comes back at a new address, with their key and ratings but no cache."""
        old = self.nodes[peer]
        self._listening.pop(old.reach.address, None)
        self.nodes[peer] = self._blank(peer, old.identity, buddy)
        self.nodes[peer].author.restore(list(old.author.entries.values()), old.author.lineage, [])
        self.move(peer)
        self.share(peer, *self._shared[peer].values())

    def _blank(self, peer: int, identity: Identity, buddy: int | None) -> Node:
        rng, settings = Random(self.rng.getrandbits(64)), self.settings
        membership = Membership(self.swarm, self.swarm.first_key, self._admissions[peer])
        if self._vicinity:
            node: Node = VicinityNode(
                identity, membership, settings, rng, self._read, self._vicinity
            )
        else:
            node = make_node(identity, membership, settings, rng, self._read)
        node.gate.roster.size = ROSTER
        if self._table and self._table.is_kept:
            node.scorer.similarity = self._table
            if settings.similarity == "cosine":
                node.scorer.cosine = self._table
        if buddy is not None:
            node.partners.befriend(self.nodes[buddy].invite_addresses())
        return node

    def _record(self, head: bytes, body: bytes | None, admitted: bytes) -> Record:
        record = Record(self.swarm, head, body, admitted)
        if (record.topic, body) in self._profiles:
            record.profile = self._profiles[record.topic, body]
        return record

    def move(self, peer: int, address: str | None = None) -> None:
        """Bring a peer online at an address: by default a new one, on a host of its own."""
        self._addresses += 1
        high, low = divmod(self._addresses, 256)
        address = address or f"10.{high // 256}.{high % 256}.{low}:7470"
        node = self.nodes[peer]
        if self._listening.get(node.reach.address) == peer:
            del self._listening[node.reach.address]
        self._listening[address] = peer
        self._hosts[peer] = host_number(Address.parse(address).host)
        self.online.add(peer)
        node.move(address)

    def clock(self, peer: int) -> float:
        return self.now + self.skew.get(peer, 0.0)

    def run(self, cycles: int = 1) -> None:
        for _ in range(cycles):
            order = sorted(self.online)
            self.rng.shuffle(order)
            began = self.now
            for turn, peer in enumerate(order):
                self.now = began + INTERVAL * turn / len(order)
                for _ in range(2 if self._vicinity else 1):  # one for each of its two layers
                    self.exchange(peer)
            self.now = began + INTERVAL

    def hurry(self, peer: int) -> None:
        """A newcomer's first exchanges, which the daemon makes without waiting for the interval."""
        self.exchange(peer)
        while self.nodes[peer].hurried:
            self.exchange(peer)

    def exchange(self, peer: int) -> None:
        node = self.nodes[peer]
        for exchange in node.start(self.clock(peer)):
            self.exchanges += 1
            try:
                self._converse(peer, exchange)
            except ConnectionError, RefusedError:
                self.unanswered += 1
                node.fail(exchange)
        node.take_events()  # there is no disk to act on them with

    def _converse(self, peer: int, exchange: Exchange) -> None:
        address = exchange.partner.address
        other = self._listening.get(address, -1)
        if (
            other not in self.online
            or other in self.nat
            or (peer in self.cut) != (other in self.cut)
        ):
            raise ConnectionError
        self.incoming[other] += 1
        while request := exchange.request:
            self._carry(framing.request_size(sealed_size(request), address))
            reply = self.nodes[other].answer(request, self._hosts[peer], self.clock(other))
            self._carry(framing.response_size(sealed_size(reply)))
            self.nodes[peer].resume(exchange, reply, self._hosts[other], self.clock(peer))

    def _carry(self, size: int) -> None:
        self.bytes += size
        if self.loss and self.rng.random() < self.loss:
            raise ConnectionError

    def held(self, peer: int, domain: str | None = None) -> list[Entry]:
        """A peer's cache, the voters first. By default, in the domain of the first profile."""
        return self.nodes[peer].cache(domain or self.domain)

    def ranked(self, peer: int) -> list[Entry]:
        """A peer's cache in the order in which a daemon reads it."""
        return sorted(self.held(peer), key=lambda e: (e.over_quota, -e.similarity, e.author))

    def neighbors(self, peer: int, domain: str | None = None) -> list[int]:
        return [self.peer_of[entry.author] for entry in self.held(peer, domain)]

    def revision(self, peer: int) -> object:
        """It changes whenever what the peer holds does."""
        return [(swarmix, swarmix.revision) for swarmix in self.nodes[peer].caches]


def _each(profiles: Profile | Sequence[Profile]) -> Sequence[Profile]:
    return [profiles] if isinstance(profiles, Profile) else profiles


def sealed_size(message: wire.Message) -> int:
    return len(codec.encode(message)) + ENVELOPE_BYTES
