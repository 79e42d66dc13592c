"""A simulated network for the daemon's own nodes, with loss, cuts, NAT and byte counts.

Signatures are real, and each is checked once for everyone. Encryption is counted but not done.
"""

from functools import cache
from random import Random

from bootstrap.buddies import buddy_graph
from bootstrap.lab.score_table import ScoreTable
from bootstrap.lab.vicinity import VicinityNode
from peer.errors import RefusedError
from peer.gossip import framing, wire
from peer.gossip.address import Address, host_number
from peer.gossip.entry import Entry, Item
from peer.gossip.node import Exchange, Node
from peer.gossip.paper import make_node
from peer.gossip.settings import Settings
from peer.members.identity import Identity
from peer.members.swarm import ENVELOPE_BYTES
from peer.profile import Profile

INTERVAL = 10.0
EPOCH = 1.8e9


class Network:
    """Peers are numbered as their profiles are. Peer 0 is the founder."""

    def __init__(
        self,
        profiles: list[Profile],
        settings: Settings,
        seed: int,
        *,
        vicinity: int = 0,
        table: ScoreTable | None = None,
    ) -> None:
        """With `vicinity`, the peers run that baseline, and send so many entries at a time."""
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
        self._read = cache(self._item)
        self._profiles = {profile.encoded: profile for profile in profiles}
        self._listening: dict[str, int] = {}
        self._hosts: list[int] = []
        self._addresses = 0
        for profile in profiles:
            self.add(profile)
        for node, buddies in zip(self.nodes, buddy_graph(len(profiles), self.rng), strict=True):
            node.partners.befriend(self.nodes[buddy].address for buddy in buddies)

    def add(self, profile: Profile, buddy: int | None = None, address: str | None = None) -> int:
        peer = len(self.nodes)
        self.nodes.append(self._blank(Identity(self.rng.randbytes(32)), profile, buddy))
        self.peer_of[self.nodes[peer].identity.id] = peer
        self.incoming.append(0)
        self._hosts.append(0)
        self.move(peer, address)
        return peer

    def reinstall(self, peer: int, buddy: int) -> None:
        """The same person comes back at a new address, with their key and ratings only."""
        old = self.nodes[peer]
        self._listening.pop(old.address, None)
        self.nodes[peer] = self._blank(old.identity, old.own.item.profile, buddy)
        self.move(peer)

    def _blank(self, identity: Identity, profile: Profile, buddy: int | None) -> Node:
        rng = Random(self.rng.getrandbits(64))
        founder = (self.nodes[0].identity if self.nodes else identity).key
        if self._vicinity:
            node: Node = VicinityNode(identity, self.settings, rng, self._read, self._vicinity)
        else:
            node = make_node(identity, self.settings, rng, founder, self._read)
        if self._table:
            node.swarmix.similarity = self._table
        node.share(profile, self.now)
        if buddy is not None:
            node.partners.befriend(self.nodes[buddy].doors())  # as from its invite
        return node

    def _item(self, heartbeat: bytes, encoded: bytes | None) -> Item:
        item = Item(heartbeat, encoded)
        if encoded in self._profiles:
            item.profile = self._profiles[encoded]
        return item

    def move(self, peer: int, address: str | None = None) -> None:
        """Bring a peer online at an address: by default a new one, on a host of its own."""
        self._addresses += 1
        high, low = divmod(self._addresses, 256)
        address = address or f"10.{high // 256}.{high % 256}.{low}:7470"
        node = self.nodes[peer]
        if self._listening.get(node.address) == peer:
            del self._listening[node.address]
        self._listening[address] = peer
        self._hosts[peer] = host_number(Address.parse(address).host)
        self.online.add(peer)
        node.move(address, self.clock(peer))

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
        exchange = node.start(self.clock(peer))
        if exchange is None:
            return
        self.exchanges += 1
        try:
            self._converse(peer, exchange)
        except (ConnectionError, RefusedError):
            self.unanswered += 1
            node.fail(exchange)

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
            self._carry(framing.request_size(_sealed(request), address))
            reply = self.nodes[other].answer(request, self._hosts[peer], self.clock(other))
            self._carry(framing.response_size(_sealed(reply)))
            self.nodes[peer].resume(exchange, reply, self._hosts[other], self.clock(peer))

    def _carry(self, size: int) -> None:
        self.bytes += size
        if self.loss and self.rng.random() < self.loss:
            raise ConnectionError

    def held(self, peer: int) -> list[Entry]:
        """A peer's cache, best first."""
        return list(self.nodes[peer].swarmix.cache.values())

    def neighbors(self, peer: int) -> list[int]:
        return [self.peer_of[owner] for owner in self.nodes[peer].swarmix.cache]


def _sealed(message: wire.Message) -> int:
    return len(wire.encode(message)) + ENVELOPE_BYTES
