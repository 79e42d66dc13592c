"""A node's state, as rows and facts to store, and back."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from peer import codec
from peer.gossip import wire
from peer.gossip.ages import Ages
from peer.gossip.author import Lineage
from peer.gossip.delta import Stretch
from peer.gossip.entry import Entry
from peer.gossip.node import Node
from peer.gossip.partners import REMEMBERED, Partner
from peer.members.roster import Roster
from peer.members.swarm import GossipKey
from peer.store.store import RecordRow, RecordRows, Store

FACT = "gossip"


class Notes(NamedTuple):
    route: tuple[int, ...] = ()
    replaced: bool = False
    bases: dict[int, list[Stretch]] = {}  # noqa: RUF012 (never changed in place)
    admission: bytes = b""


@dataclass
class Memory:
    """What a node knows beside its records."""

    has_met: bool = False
    leaving: bool = False
    lineage: Lineage = field(default_factory=Lineage)
    rivals: list[wire.Parcel] = field(default_factory=list)
    ages: Ages = field(default_factory=Ages)
    key: GossipKey | None = None
    decrees: list[wire.Parcel] = field(default_factory=list)
    roster: Roster = field(default_factory=Roster)
    turned_away: bool = False
    proven: str = ""
    residents: dict[str, bytes] = field(default_factory=dict)
    answered: list[tuple[str, bool]] = field(default_factory=list)
    lost: list[tuple[str, bool]] = field(default_factory=list)

    def for_another_swarm(self) -> Memory:
        """The lineage stays, since the peer may come back to a swarm that has its withdrawals."""
        return Memory(lineage=self.lineage, ages=self.ages)


def memory_in(store: Store) -> Memory:
    return store.fact(FACT, Memory) or Memory()


def snapshot(node: Node) -> tuple[RecordRows, dict[str, object]]:
    """Nothing in it changes later, so another thread can write it."""
    places = [("own", list(node.author.entries.values()))]
    for cache in node.caches:
        places += [("cache", list(cache.cache.values())), ("retired", list(cache.retired.values()))]
        places += [("dormant", list(cache.dormant.values()))]
    rows = {
        (entry.record.topic, entry.record.author): _row(place, entry)
        for place, entries in places
        for entry in entries
    }
    memory = Memory(
        node.has_met,
        node.leaving,
        deepcopy(node.author.lineage),
        [wire.Parcel(r.head, r.body, admission=r.admission) for r in node.author.rivals.values()],
        replace(node.ages),
        node.gate.key,
        node.gate.parcels(),
        node.gate.roster.copy(),
        node.gate.turned_away,
        node.reach.proven,
        dict(list(node.partners.residents.items())[-2 * REMEMBERED :]),
        [partner[:2] for partner in node.partners.answered],
        [partner[:2] for partner in node.partners.lost],
    )
    return rows, {FACT: memory}


def _row(place: str, entry: Entry) -> RecordRow:
    notes = codec.encode((entry.route, entry.replaced, entry.bases, entry.record.admission))
    return RecordRow(place, entry.record.head, entry.born, notes, entry.record.body)


def restore(node: Node, store: Store) -> None:
    memory = memory_in(store)
    node.has_met, node.leaving, node.reach.proven = memory.has_met, memory.leaving, memory.proven
    vars(node.ages).update(vars(memory.ages))
    node.partners.residents.update(memory.residents)
    node.partners.answered.extend(Partner(*known) for known in memory.answered)
    node.partners.lost.extend(Partner(*known) for known in memory.lost)
    own, held = [], defaultdict[str, defaultdict[str, list[Entry]]](lambda: defaultdict(list))
    with store.database.explained():
        gate = node.gate
        gate.key, gate.roster, gate.turned_away = (
            memory.key or gate.key,
            memory.roster,
            memory.turned_away,
        )
        gate.enact(gate.check(memory.decrees))
        for (topic, _), row in store.records().items():
            route, replaced, bases, admission = codec.decode(row.notes, Notes)
            entry = Entry(
                node.read(row.head, row.body, admission),
                row.born,
                route,
                replaced=replaced,
                bases=bases,
            )
            if row.place == "own":
                own.append(entry)
            else:
                held[topic][row.place].append(entry)
        for topic, places in held.items():
            node.caches.open(topic).restore(places["cache"], places["retired"], places["dormant"])
        rivals = [node.read(rival.head, rival.body, rival.admission) for rival in memory.rivals]
    for entry in own:
        node.caches.open(entry.record.topic)
    node.author.restore(own, memory.lineage, rivals)
    # A peer that has run may be a backup, even one from before it met anybody.
    node.author.checked = not (memory.has_met or memory.lineage.runs)
    if memory.has_met:
        node.author.seek_holders()
