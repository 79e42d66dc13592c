"""Days among friends, on a virtual clock: the real nodes, each paced as the daemon paces it."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

from bootstrap.lab.network import Network, sealed_size
from peer.gossip import framing
from peer.gossip.address import Address, host_number
from peer.gossip.ages import DAY
from peer.gossip.exchange import Exchange
from peer.gossip.pacing import NEWS_WITHIN, Pacing
from peer.gossip.record import PROFILE
from peer.gossip.settings import Settings
from peer.profile import Profile

# IPv4 and TCP headers with timestamps take 52 bytes, and 60 in a SYN.
CONNECTION_BYTES = 2 * 60 + 9 * 52
SEGMENT, SEGMENT_BYTES = 1448, 2 * 52  # each further segment, with its acknowledgement
TIMEOUT, TIMEOUT_BYTES = 5.0, 5 * 60  # a dial that nobody answers, and its SYNs
DOMAINS = "films", "series", "books", "music"


class Days:
    def __init__(self, friends: int, seed: int, intervals: Mapping[int, float] = {}) -> None:
        """Each rates 100 items in four domains. Those with no interval rest."""
        self.rng = Random(seed)
        self.shared = [[self._profile(domain) for domain in DOMAINS] for _ in range(friends)]
        self.network = Network(self.shared, Settings(), seed)
        self.nodes = self.network.nodes
        for node in self.nodes[1:]:
            node.partners.befriend([self.nodes[0].reach.address])
        self.pacings = [
            Pacing(node, intervals.get(peer), self.rng) for peer, node in enumerate(self.nodes)
        ]
        self.bytes: Counter[int] = Counter()  # that each peer sent and received
        self._turns = [(self.network.now + self.rng.random(), peer) for peer in range(friends)]
        heapq.heapify(self._turns)

    def _profile(self, domain: str) -> Profile:
        start = "" if domain == "films" else f"{domain}:"
        ratings = {
            f"{start}{n}": self.rng.randint(1, 5) for n in self.rng.sample(range(1, 400), 100)
        }
        return Profile.of(ratings, domain=domain)

    def run(self, seconds: float) -> None:
        network, end = self.network, self.network.now + seconds
        while self._turns[0][0] < end:
            network.now, peer = heapq.heappop(self._turns)
            pacing, took = self.pacings[peer], 0.1
            pause = pacing.interval * self.rng.uniform(0.9, 1.1)
            if peer in network.online and pacing.is_due(network.now):
                answered = [self._exchange(peer, one) for one in pacing.start(network.now)]
                if not all(answered):
                    took = TIMEOUT
                if self.nodes[peer].hurried or pacing.is_trying:
                    pause = took
                self.nodes[peer].take_events()
            heapq.heappush(self._turns, (network.now + pause, peer))
        network.now = end

    def _exchange(self, peer: int, exchange: Exchange) -> bool:
        node, now, address = self.nodes[peer], self.network.now, exchange.partner.address
        listening = self.network.online - self.network.nat
        other = next((p for p in listening if self.nodes[p].reach.address == address), None)
        if other is None:
            self.bytes[peer] += TIMEOUT_BYTES
            node.fail(exchange)
            return False
        while request := exchange.request:
            self.pacings[peer].stamp(request, now, answering=False)
            answer = self.nodes[other].answer(request, self._host(peer), now)
            self.pacings[other].hear(request, now)
            self.pacings[other].stamp(answer, now, answering=True)
            sizes = (
                framing.request_size(sealed_size(request), address),
                framing.response_size(sealed_size(answer)),
            )
            size = CONNECTION_BYTES + sum(n + n // SEGMENT * SEGMENT_BYTES for n in sizes)
            self.bytes.update({peer: size, other: size})
            node.resume(exchange, answer, self._host(other), now)
            self.pacings[peer].hear(answer, now, exchange.partner)
        return True

    def _host(self, peer: int) -> int:
        return host_number(Address.parse(self.nodes[peer].reach.address).host)

    def bytes_a_day(self, seconds: float = DAY) -> Sequence[float]:
        """Of each online peer, over the coming seconds."""
        self.bytes.clear()
        self.run(seconds)
        return [self.bytes[peer] * DAY / seconds for peer in sorted(self.network.online)]

    def delays(self, peer: int) -> Sequence[float]:
        """The peer edits. Seconds until each online friend has it, to the next five."""
        self.shared[peer][0] = profile = self._profile(DOMAINS[0])
        self.network.share(peer, *self.shared[peer])
        author, topic = self.nodes[peer].identity.id, PROFILE + profile.domain
        delays = dict.fromkeys(self.network.online - {peer}, math.inf)
        for waited in range(5, int(3 * NEWS_WITHIN), 5):
            self.run(5)
            for friend, delay in delays.items():
                held = self.nodes[friend].caches.open(topic).known(author)
                if held and held.record.body == profile.encoded:
                    delays[friend] = min(delay, waited)
            if math.inf not in delays.values():
                break
        return list(delays.values())


def friends(layout: str, seed: int = 1, intervals: Mapping[int, float] = {}) -> Days:
    """Ten, an hour after they met. `layout` is one of `LAYOUTS`."""
    days = Days(10, seed, intervals)
    days.network.nat = set(LAYOUTS[layout][0])
    days.run(600)
    days.network.online -= set(LAYOUTS[layout][1])
    days.run(3000)
    return days


# Who cannot be dialled, and who goes offline. Peer 0 is everybody's buddy.
LAYOUTS: dict[str, tuple[Sequence[int], Sequence[int]]] = {
    "all reachable": ((), ()),
    "half offline": ((), range(5)),
    "half unreachable": (range(5, 10), ()),
    "one hub": (range(1, 10), ()),
}
