"""The baseline to beat: Vicinity over Cyclon (Voulgaris and van Steen), in the product's codec.

Each layer makes one exchange a cycle, with the oldest entry of its view. Cyclon shuffles a random
view. Vicinity sends the entries of both views that are best for the receiver, and keeps the best
of all that it sees. Entries hold profiles in both layers, since Vicinity ranks Cyclon's too.
"""

from dataclasses import dataclass
from random import Random

from peer.gossip.entry import Entry
from peer.gossip.node import Exchange, Node
from peer.gossip.paper import PaperSwarmix
from peer.gossip.partners import Partner
from peer.gossip.settings import Settings
from peer.gossip.swarmix import ReadItem
from peer.gossip.wire import EVERYTHING, Message, Parcel
from peer.members.identity import Identity

VIEW = 20
GOSSIP_LENGTH = 5  # of 3, 5, 10 and 20, the cheapest in bytes to a recall of 0.95


@dataclass
class _Shuffle(Exchange):
    sent: tuple[Entry, ...] = ()


class VicinityNode(Node):
    swarmix_type = PaperSwarmix

    def __init__(
        self, identity: Identity, settings: Settings, rng: Random, read: ReadItem, length: int
    ) -> None:
        super().__init__(identity, settings, rng, b"", read)
        self.length = length
        self.cyclon: dict[bytes, Entry] = {}

    def start(self, now: float) -> Exchange | None:
        self.cycle += 1
        shuffling = self.cycle % 2 == 1
        view = self.cyclon if shuffling else self.swarmix.cache
        oldest = min(view.values(), key=lambda entry: entry.born, default=None)
        if shuffling:
            unmet = [address for address, due in self.partners.buddies.items() if due == 0]
            if unmet or oldest is None:
                partner = Partner(self._rng.choice(unmet or list(self.partners.buddies)), True)
                self.partners.buddies[partner.address] = 1
            else:
                partner = Partner.of(self.cyclon.pop(oldest.item.id))
            sent = self._sample(self.length - 1)
            return _Shuffle(
                partner, Message(self._sender, parcels=self._pack(sent, now)), sent=sent
            )
        if oldest is None:
            return None
        parcels = self._pack(self._best_for(oldest, set()), now)
        return Exchange(Partner.of(oldest), Message(self._sender, 0, EVERYTHING, parcels))

    def answer(self, request: Message, host: int, now: float) -> Message:
        entries = self.swarmix.unpack(request.parcels or (), host, now)
        if request.want:  # Vicinity's layer: the initiator holds our entry, and what it just sent
            sent = self._best_for(entries[0], {entry.item.id for entry in entries})
            parcels = [entry.parcel(now) for entry in sent]
        else:
            sent = self._sample(self.length)
            # A buddy is only an address, so a peer with little to give introduces itself.
            few = len(sent) < self.length
            parcels = self._pack(sent, now) if few else [entry.parcel(now) for entry in sent]
            self._shuffle_in(entries, sent)
        self._keep_best(entries, now)
        return Message(self._sender, parcels=parcels)

    def resume(self, exchange: Exchange, reply: Message, host: int, now: float) -> None:
        exchange.request = None
        entries = self.swarmix.unpack(reply.parcels or (), host, now)
        if isinstance(exchange, _Shuffle):
            self._shuffle_in(entries, exchange.sent)
        elif exchange.partner.entry:
            exchange.partner.entry.born = now
        self._keep_best(entries, now)

    def fail(self, exchange: Exchange) -> None:
        exchange.request = None
        if exchange.partner.entry and not isinstance(exchange, _Shuffle):
            self.swarmix.cache.pop(exchange.partner.entry.item.id, None)
            self.swarmix.revision += 1

    def _pack(self, entries: tuple[Entry, ...], now: float) -> list[Parcel]:
        return [entry.parcel(now) for entry in (Entry(self.own.item, now), *entries)]

    def _sample(self, count: int) -> tuple[Entry, ...]:
        return tuple(self._rng.sample(list(self.cyclon.values()), min(count, len(self.cyclon))))

    def _best_for(self, receiver: Entry, known: set[bytes]) -> tuple[Entry, ...]:
        both = {**self.cyclon, **self.swarmix.cache}
        entries = [
            e for owner, e in both.items() if owner != receiver.item.id and owner not in known
        ]
        scores = self.swarmix.score(receiver.item.profile, entries)
        order = sorted(range(len(entries)), key=scores.__getitem__, reverse=True)
        return tuple(entries[place] for place in order[: self.length - (not known)])

    def _shuffle_in(self, entries: list[Entry], sent: tuple[Entry, ...]) -> None:
        """Fill free slots first, then the slots of what was sent."""
        spare = [entry.item.id for entry in sent if entry.item.id in self.cyclon]
        for entry in entries:
            if entry.item.id == self.identity.id or entry.item.id in self.cyclon:
                continue
            if len(self.cyclon) == VIEW and spare:
                del self.cyclon[spare.pop()]
            if len(self.cyclon) < VIEW:
                self.cyclon[entry.item.id] = Entry(entry.item, entry.born)

    def _keep_best(self, entries: list[Entry], now: float) -> None:
        for entry in entries:
            if held := self.swarmix.cache.get(entry.item.id):
                held.born = max(held.born, entry.born)
        self.swarmix.pull([entry for entry in entries if entry.item.id != self.identity.id], now)
