"""How a peer is doing and what it gives away: in plain words, and for Prometheus."""

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal

from peer.gossip.author import HEARTBEAT
from peer.gossip.record import Record, domain_of
from peer.items.described import Described
from peer.members.decrees import Removal
from peer.profile import Profile
from peer.ratings import days
from peer.ratings.owner import Owner
from peer.service import schema
from peer.service.gossiper import Gossiper
from peer.service.peer import Peer
from peer.service.rivals import conflict
from peer.transport.traffic import Traffic

if TYPE_CHECKING:
    from prometheus_client import Metric

State = Literal["alone", "joining", "connected", "cut-off"]

_NAMED = 10
_LETTERS_WITHIN = 2 * HEARTBEAT  # a running peer rewrites its letter daily
_TURNED_AWAY = (
    "The invite was used up or revoked, or ended when somebody was removed. Ask for a new one, and"
    " give it to --buddy."
)
_LEAVING = (
    "This peer is leaving, and shares nothing. Run `swarmix leave` again to finish, or"
    " `swarmix prefer --share all` to stay."
)
_SUMMARIES: dict[State, str] = {
    "alone": "Nobody else is here yet. Send a friend your invite.",
    "joining": "Trying to reach the swarm.",
    "connected": "Connected to the swarm.",
    "cut-off": "No other peer answers. Recommendations come from what is already stored.",
}


def _state(peer: Peer, gossiper: Gossiper) -> State:
    node = peer.node
    if node.gate.verdict:
        return "cut-off"
    by_mailbox = peer.has_mailbox and "mailbox" not in peer.problems and not node.gate.turned_away
    if by_mailbox and time.time() - peer.last_letter < _LETTERS_WITHIN:
        return "connected"
    in_touch = node.reach.outgoing or node.reach.incoming
    has_company = any(node.caches.entries())
    if by_mailbox and node.has_met and not in_touch:
        return "cut-off" if has_company else "alone"
    if not (in_touch or has_company):
        return "joining" if node.partners.buddies or node.gate.admission else "alone"
    if gossiper.is_cut_off and (gossiper.failures or node.reach.incoming):
        return "cut-off"
    return "connected" if in_touch else "joining"


def nowhere_to_dial(peer: Peer) -> str | None:
    """For a newcomer whose invite names no address, as that of a swarm in a folder does."""
    node = peer.node
    if not node.gate.admission or node.has_met or node.partners.buddies or node.gate.turned_away:
        return None
    if not peer.has_mailbox:
        return "The invite names no address. Restart with --mailbox and the shared folder."
    return "Nobody has answered in the mailbox yet. Check that it is the shared folder, and synced."


def _verdict(peer: Peer) -> str | None:
    gate = peer.node.gate
    if (decree := gate.verdict) is None:
        return None
    by = peer.acquaintances.label(decree.signer)
    if not isinstance(decree.ruling, Removal):
        return (
            f"Somebody else used your single-use invite from {by} first. Ask for a new one, and"
            " give it to --buddy."
        )
    if decree.ruling.member == peer.node.identity.id:
        what = f"You were removed from this swarm by {by}."
    else:
        what = f"You were removed from this swarm by {by}, along with a member who invited you."
    return f"{what} Your ratings are still here. Run `swarmix leave` before you join a swarm again."


def _domain(peer: Peer, domain: str) -> schema.DomainStatus:
    shelf, held = peer.owner.shelf(domain), len(peer.node.cache(domain))
    is_silent = peer.node.author.rivals or peer.node.gate.verdict
    return schema.DomainStatus(
        domain=domain,
        ratings=len(shelf.ratings),
        shared=0 if is_silent else len(shelf.shared),
        cache=held,
        voters=min(held, peer.node.settings.neighbors),
        catalog=len(shelf.catalog),
        edition=peer.editions.versions.get(domain, 0),
    )


async def status(
    peer: Peer, gossiper: Gossiper, traffic: Traffic, unreachable: str | None
) -> schema.Status:
    community = await peer.advice.community()
    node, owner, state = peer.node, peer.owner, _state(peer, gossiper)
    domains = [_domain(peer, domain) for domain in peer.domains]
    leaving = _LEAVING if node.leaving else None
    problems = [leaving, conflict(peer), *peer.problems.values(), unreachable]
    if state != "connected":
        turned_away = _TURNED_AWAY if node.gate.turned_away else None
        problems += [gossiper.problem, turned_away, nowhere_to_dial(peer)]
    verdict = _verdict(peer)  # it explains every other symptom, and their advice would mislead
    problem = verdict or " ".join(filter(None, problems)) or None
    former = {entry.record.author.hex() for entry in node.caches.entries() if entry.record.former}
    summary = " ".join(filter(None, [_SUMMARIES[state], problem, _yet_to_upgrade(former)]))
    return schema.Status(
        id=node.identity.id.hex(),
        name=node.name,
        address=node.reach.address,
        cycle=node.partners.cycle,
        ratings=sum(domain.ratings for domain in domains),
        cache=domains[0].cache,
        bytes_sent=traffic.bytes_sent,
        bytes_received=traffic.bytes_received,
        state=state,
        summary=verdict or summary,
        problem=problem,
        conflict=conflict(peer),
        voters=domains[0].voters,
        shared=sum(domain.shared for domain in domains),
        unsettled=sum(bool(mark.candidates) for mark in owner.marks.values()),
        behind_nat=node.behind_nat,
        protocol=node.settings.protocol,
        founder=peer.node.is_founder,
        admin=node.is_admin,
        removed=node.gate.verdict is not None,
        edition=max(domain.edition for domain in domains),
        catalog=sum(domain.catalog for domain in domains),
        community=schema.Community(community.index, community.size) if community else None,
        domains=domains,
        not_upgraded=sorted(former),
    )


def _yet_to_upgrade(members: set[str]) -> str | None:
    if not members:
        return None
    named = ", ".join(member[:8] for member in sorted(members)[:_NAMED])
    more = f" and {len(members) - _NAMED} more" if len(members) > _NAMED else ""
    return f"Not heard since this peer's upgrade, so probably yet to upgrade: {named}{more}."


def shared(peer: Peer) -> Callable[[], schema.Shared]:
    """What makes the answer from the records as they are now, on any thread."""
    author, owner = peer.node.author, peer.owner
    records = [own.record for own in map(author.shown, author.entries) if own]
    address = None if peer.node.behind_nat else peer.node.reach.address
    version = max((record.version for record in records), default=0)

    def answer() -> schema.Shared:
        items = [item for record in records for item in _shared_items(record, owner)]
        return schema.Shared(
            author.identity.id.hex(), peer.node.name, address, version / 1000, items
        )

    return answer


def _shared_items(record: Record, owner: Owner) -> Iterator[schema.SharedItem]:
    domain = domain_of(record.topic)
    if domain is None or record.body is None:
        return
    profile, catalog = Profile.decode(record.body, domain), owner.shelf(domain).catalog
    rows = zip(profile.keys.tolist(), profile.values.tolist(), profile.days.tolist(), strict=True)
    unrated = set(profile.keys[profile.seen].tolist())
    for _, (key, value, day) in sorted(zip(profile.order.tolist(), rows, strict=True)):
        known = profile.named.get(key) or Described(profile.item(key))
        title = known.title or catalog.title(known.item)
        details = list(known.aliases), domain, days.named(day), key in unrated
        yield schema.SharedItem(known.item, title, value, *details)


class Metrics:
    """A Prometheus collector. Its labels are fixed words: no id, address or key."""

    def __init__(self, peer: Peer, traffic: Traffic) -> None:
        self._peer = peer
        self._traffic = traffic

    def collect(self) -> Iterator[Metric]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        node, traffic = self._peer.node, self._traffic
        yield CounterMetricFamily("swarmix_cycles", "Cycles since the start", node.partners.cycle)
        yield CounterMetricFamily("swarmix_answers", "Requests answered", traffic.answered)
        held = sum(len(node.cache(domain)) for domain in node.domains)
        yield GaugeMetricFamily("swarmix_cache_entries", "Entries held", held)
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
