"""How a peer is doing and what it gives away: in plain words, and for Prometheus."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from peer.gossip.entry import Item
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.profile import EMPTY, Profile
from peer.service import schema
from peer.service.gossiper import Gossiper
from peer.service.peer import Peer
from peer.transport.traffic import Traffic

if TYPE_CHECKING:
    from prometheus_client import Metric

State = Literal["alone", "joining", "connected", "cut-off"]

_SUMMARIES: dict[State, str] = {
    "alone": "Nobody else is here yet. Send a friend your invite.",
    "joining": "Trying to reach the swarm.",
    "connected": "Connected to the swarm.",
    "cut-off": "No other peer answers. Recommendations come from what is already stored.",
}


def _state(peer: Peer, gossiper: Gossiper) -> State:
    node = peer.node
    if not (node.outgoing or node.incoming or node.swarmix.cache):
        return "joining" if node.partners.buddies else "alone"
    if gossiper.is_cut_off and (gossiper.failures or node.incoming):
        return "cut-off"
    return "connected" if node.outgoing or node.incoming else "joining"


async def status(peer: Peer, gossiper: Gossiper, traffic: Traffic) -> schema.Status:
    community = await peer.community()
    node, owner, state = peer.node, peer.owner, _state(peer, gossiper)
    problem = peer.problem or (gossiper.problem if state != "connected" else None)
    return schema.Status(
        id=node.identity.id.hex(),
        address=node.address,
        cycle=node.cycle,
        ratings=len(owner.ratings),
        cache=len(peer.advice.entries),
        bytes_sent=traffic.bytes_sent,
        bytes_received=traffic.bytes_received,
        state=state,
        summary=f"{_SUMMARIES[state]} {problem or ''}".strip(),
        problem=problem,
        voters=min(len(node.swarmix.cache), node.settings.neighbors),
        shared=sum(map(len, owner.shared.values())),
        unsettled=sum(bool(mark.candidates) for mark in owner.marks.values()),
        behind_nat=node.behind_nat,
        protocol=node.settings.protocol,
        founder=peer.is_founder,
        edition=peer.edition,
        catalog=sum(map(len, owner.catalogs.values())),
        community=schema.Community(community.index, community.size) if community else None,
    )


def shared(own: Item, catalog: Catalog) -> schema.Shared:
    profile = Profile.decode(own.encoded) if own.encoded else EMPTY
    items = []
    for key, value in zip(profile.keys.tolist(), profile.values.tolist(), strict=True):
        item, title, aliases, *_ = profile.named.get(key) or Described(str(key))
        items.append(schema.SharedItem(item, title or catalog.title(item), value, list(aliases)))
    return schema.Shared(own.id.hex(), own.address or None, own.timestamp / 1000, items)


class Metrics:
    """A Prometheus collector. Its labels are fixed words: no id, address or key."""

    def __init__(self, peer: Peer, traffic: Traffic) -> None:
        self._peer = peer
        self._traffic = traffic

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        node, traffic = self._peer.node, self._traffic
        yield CounterMetricFamily("swarmix_cycles", "Cycles since the start", node.cycle)
        yield CounterMetricFamily("swarmix_answers", "Requests answered", traffic.answered)
        yield GaugeMetricFamily("swarmix_cache_entries", "Entries held", len(node.swarmix.cache))
        yield GaugeMetricFamily("swarmix_ratings", "Own ratings", len(self._peer.owner.ratings))
        volume = {"sent": traffic.bytes_sent, "received": traffic.bytes_received}
        for name, text, label, counts in (
            ("swarmix_gossip_bytes", "Gossip, HTTP heads included", "direction", volume),
            ("swarmix_exchanges", "Exchanges started here", "outcome", traffic.exchanges),
            ("swarmix_refused", "Messages and connections refused", "reason", traffic.refused),
        ):
            family = CounterMetricFamily(name, text, labels=[label])
            for value, count in counts.items():
                family.add_metric([value], count)
            yield family
