"""The baseline to beat: Vicinity over Cyclon (Voulgaris and van Steen), in the product's codec.

Each layer makes one exchange a cycle, with the oldest entry of its view. Cyclon shuffles a random
view. Vicinity sends the entries of both views that are best for the receiver, and keeps the best
of all that it sees. Entries hold profiles in both layers, since Vicinity ranks Cyclon's too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from peer.gossip.entry import Entry
from peer.gossip.exchange import Exchange
from peer.gossip.node import Node
from peer.gossip.paper import PaperSwarmix
from peer.gossip.partners import Partner
from peer.gossip.record import PROFILE, Read
from peer.gossip.settings import Settings
from peer.gossip.swarmix import Swarmix
from peer.gossip.wire import EVERYTHING, Message, Section, Want
from peer.items.domains import FILMS
from peer.members.identity import Identity
from peer.members.membership import Membership
from peer.stack import Stack

VIEW = 20
GOSSIP_LENGTH = 5  # of 3, 5, 10 and 20, the cheapest in bytes to a recall of 0.95


@dataclass
class _Shuffle(Exchange):
    sent: tuple[Entry, ...] = ()


class VicinityNode(Node):
    """It knows one domain: the one that its owner shares."""

    swarmix_type = PaperSwarmix
    swaps_caches = True

    def __init__(
        self,
        identity: Identity,
        membership: Membership,
        settings: Settings,
        rng: Random,
        read: Read,
        length: int,
    ) -> None:
        super().__init__(identity, membership, settings, rng, read)
        self.length = length
        self.cyclon: dict[bytes, Entry] = {}

    @property
    def _topic(self) -> str:
        return next(iter(self.author.entries), PROFILE + FILMS)

    @property
    def _view(self) -> Swarmix:
        return self.caches.open(self._topic)

    def start(self, now: float, partner: Partner | None = None) -> list[Exchange]:
        self.ages.tick(now)
        self.partners.cycle += 1
        shuffling = self.partners.cycle % 2 == 1
        view = self.cyclon if shuffling else self._view.cache
        oldest = min(view.values(), key=lambda entry: entry.born, default=None)
        if shuffling:
            unmet = [address for address, due in self.partners.buddies.items() if due == 0]
            if unmet or oldest is None:
                partner = Partner(self._rng.choice(unmet or list(self.partners.buddies)), True)
                self.partners.buddies[partner.address] = 1
            else:
                partner = Partner.of(self.cyclon.pop(oldest.author))
            sent = self._sample(self.length - 1)
            return [_Shuffle(partner, self._pack([*self._fresh(), *sent]), sent=sent)]
        if oldest is None or not self._fresh():
            return []
        best = self._best_for(oldest, set())
        return [Exchange(Partner.of(oldest), self._pack([*self._fresh(), *best], EVERYTHING))]

    def answer(self, request: Message, host: int, now: float) -> Message:
        self.ages.tick(now)
        entries = self._unpack(request, host)
        if request.sections[0].want:  # Vicinity's layer: the caller holds us, and what it sent
            known = {entry.author for entry in entries}
            answer = self._pack(self._best_for(entries[0], known))
        else:
            sent = self._sample(self.length)
            # A buddy is only an address, so a peer with little to give introduces itself.
            answer = self._pack([*self._fresh(), *sent] if len(sent) < self.length else sent)
            self._shuffle_in(entries, sent)
        self._keep_best(entries)
        return answer

    def resume(self, exchange: Exchange, answer: Message, host: int, now: float) -> None:
        exchange.advance(None)
        entries = self._unpack(answer, host)
        if isinstance(exchange, _Shuffle):
            self._shuffle_in(entries, exchange.sent)
        elif exchange.partner.entry:
            exchange.partner.entry.born = now
        self._keep_best(entries)

    def fail(self, exchange: Exchange) -> None:
        exchange.fail()
        if exchange.partner.entry and not isinstance(exchange, _Shuffle):
            self._view.forget([exchange.partner.entry.author])

    def _fresh(self) -> list[Entry]:
        return [Entry(own.record, self.ages.now) for own in self.author.entries.values()]

    def _pack(self, entries: Sequence[Entry], want: Want | None = None) -> Message:
        parcels = [entry.parcel(self.ages) for entry in entries]
        return Message(self.identity.key, sections=[Section(self._topic, 0, None, want, parcels)])

    def _unpack(self, message: Message, host: int) -> list[Entry]:
        return list(self.caches.unpack(self._view, message.sections[0], host).values())

    def _sample(self, count: int) -> tuple[Entry, ...]:
        return tuple(self._rng.sample(list(self.cyclon.values()), min(count, len(self.cyclon))))

    def _best_for(self, receiver: Entry, known: set[bytes]) -> tuple[Entry, ...]:
        both = {**self.cyclon, **self._view.cache}
        entries = [
            e for owner, e in both.items() if owner != receiver.record.author and owner not in known
        ]
        stack = Stack([entry.record.profile for entry in entries])
        scores = self.scorer.similarity(receiver.record.profile, stack).tolist()
        order = sorted(range(len(entries)), key=scores.__getitem__, reverse=True)
        return tuple(entries[place] for place in order[: self.length - (not known)])

    def _shuffle_in(self, entries: list[Entry], sent: tuple[Entry, ...]) -> None:
        """Fill free slots first, then the slots of what was sent."""
        spare = [entry.author for entry in sent if entry.author in self.cyclon]
        for entry in entries:
            if entry.author == self.identity.id or entry.author in self.cyclon:
                continue
            if len(self.cyclon) == VIEW and spare:
                del self.cyclon[spare.pop()]
            if len(self.cyclon) < VIEW:
                self.cyclon[entry.author] = Entry(entry.record, entry.born)

    def _keep_best(self, entries: list[Entry]) -> None:
        view = self._view
        for entry in entries:
            if held := view.cache.get(entry.author):
                held.born = max(held.born, entry.born)
        news = [e for e in entries if e.author != self.identity.id and view.is_news(e)]
        view.admit(view.worth_checking(news, b""), b"")
