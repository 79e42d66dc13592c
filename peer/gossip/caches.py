"""A peer's instances of Swarmix, one for each topic, and how a message's parcels reach them."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from peer import limits
from peer.errors import RefusedError
from peer.gossip import delta, wire
from peer.gossip.address import LOCAL
from peer.gossip.ages import Ages
from peer.gossip.entry import Entry
from peer.gossip.gate import Gate
from peer.gossip.record import CARD, PROFILE, Read, Record, domain_of
from peer.gossip.swarmix import Swarmix
from peer.items import domains
from peer.members.admission import Chain
from peer.members.identity import fingerprint

MAX_CHECKS = 128  # signatures for one message; what is left over is offered again

_USUAL_TOPICS = {CARD, *(PROFILE + domain for domain in domains.KNOWN)}


class News(NamedTuple):
    """A section's parcels once they are checked."""

    topic: str
    cache: Swarmix
    entries: list[Entry]
    own: Record | None  # a version of the owner's own, unchecked


class Caches:
    def __init__(
        self, make: Callable[[], Swarmix], read: Read, ages: Ages, gate: Gate, relays: bool
    ) -> None:
        """Without `relays`, a route holds only the author's host."""
        self.by_topic: dict[str, Swarmix] = {}
        self._make = make
        self._read = read
        self._ages = ages
        self._gate = gate
        self._relays = relays
        self.counts_hosts = True  # without that, no entry has a route, so no host has a quota

    def __iter__(self) -> Iterator[Swarmix]:
        return iter(self.by_topic.values())

    def open(self, topic: str) -> Swarmix:
        if topic not in self.by_topic:
            self.by_topic[topic] = self._make()
        return self.by_topic[topic]

    def peek(self, topic: str) -> Swarmix | None:
        """A topic's cache, or an empty one if there is room for it. None for a topic to ignore."""
        if cache := self.by_topic.get(topic):
            return cache
        if topic in _USUAL_TOPICS or (self.has_room and domain_of(topic)):
            return self._make()
        return None

    @property
    def has_room(self) -> bool:
        """The usual domains have their places kept, so nobody can crowd them out with others."""
        return len(self.by_topic.keys() | _USUAL_TOPICS) <= limits.MAX_DOMAINS

    def entries(self) -> Iterator[Entry]:
        """Those with a slot, in any topic."""
        return (entry for cache in self for entry in cache.cache.values())

    def of(self, author: bytes) -> list[Entry]:
        return [c.cache[author] for c in self.by_topic.values() if author in c.cache]

    def chains(self) -> dict[bytes, Chain]:
        """Of each author of whom anything is held. Those who can be dialled come first."""
        records = [entry.record for cache in self for entry in cache.everything()]
        return {r.author: r.chain for r in sorted(records, key=lambda r: not r.address)}

    def route(self, before: Iterable[int], host: int) -> tuple[int, ...]:
        """A parcel's route with its sender's host. Nobody elsewhere can claim this machine."""
        if not self.counts_hosts:
            return ()
        hops = dict.fromkeys(before)
        hops.pop(LOCAL, None)
        hops.pop(host, None)
        route = (*hops, host) if hops or host != LOCAL else ()
        return route if self._relays else route[:1]

    def check(self, message: wire.Message, sender: bytes, host: int, owner: bytes) -> list[News]:
        """What the message brings, or a refusal. Nothing changes yet."""
        sections = message.sections
        too_many = sum([len(section.parcels) for section in sections]) > wire.MAX_PARCELS
        if too_many or len({section.topic for section in sections}) < len(sections):
            raise RefusedError("malformed")
        found, checks = [], MAX_CHECKS
        for section in sections:
            if section.want and len(section.want.digest or b"") % wire.TAG_BYTES:
                raise RefusedError("malformed")
            if (cache := self.peek(section.topic)) is None:
                continue
            entries = self.unpack(cache, section, host) if section.parcels else {}
            own = entries.pop(owner, None)
            news = [
                entry
                for entry in entries.values()
                if entry.record.whole and cache.is_news(entry) and not self._is_expired(entry)
            ]
            news = cache.worth_checking(news, sender)[:checks] if news else []
            checks -= len(news)
            if not all(entry.record.genuine for entry in news):
                raise RefusedError("forged")
            news = [entry for entry in news if self._gate.admits(entry.record.chain)]
            found.append(News(section.topic, cache, news, own.record if own else None))
        return found

    def _is_expired(self, entry: Entry) -> bool:
        return entry.expired(self._ages.latest)

    def unpack(self, cache: Swarmix, section: wire.Section, host: int) -> dict[bytes, Entry]:
        """Each author's newest version among the parcels, unchecked."""
        newest: dict[bytes, tuple[Record, wire.Parcel]] = {}
        for parcel in section.parcels:
            record = self._read(parcel.head, parcel.body, parcel.admission)
            if record.topic != section.topic:
                raise RefusedError("malformed")
            if record.author not in newest or record.version > newest[record.author][0].version:
                newest[record.author] = record, parcel
        return {
            author: Entry(
                record if record.whole else self._completed(record, parcel, cache.known(author)),
                self._ages.born(parcel.age),
                self.route(parcel.route, host),
                parcel.load,
            )
            for author, (record, parcel) in newest.items()
        }

    def _completed(self, bare: Record, parcel: wire.Parcel, held: Entry | None) -> Record:
        """A head that came alone or with a delta, given its body from the version that we hold."""
        if held is None or held.record.body is None or not bare.follows(held.record):
            return bare
        if held.record.body_hash == bare.body_hash:
            record = self._read(bare.head, held.record.body, held.record.admission)
            record.profile = held.record.profile
            return record
        if parcel.delta and parcel.delta.base == held.record.edited and bare.is_signed:
            body = delta.apply(parcel.delta, held.record.body)
            # A misfit may be the author's doing, so its bearer is not refused for it.
            if fingerprint(body) == bare.body_hash:
                return self._read(bare.head, body, held.record.admission)
        return bare

    def admit(self, found: list[News], sender: bytes, host: int, load: int) -> None:
        heard = {sender}
        for topic, cache, entries, _ in found:
            if entries and (topic in _USUAL_TOPICS or self.has_room):
                self.by_topic[topic] = cache
            cache.admit(entries, sender)
            cache.meet(sender, self.route((), host), load)
            for entry in entries:
                heard.add(entry.author)
                self._gate.hear_of(entry.record.chain, min(entry.born, self._ages.now))
        for cache in self:  # whoever speaks this version has said anew all that they share
            held = filter(None, map(cache.cache.get, heard))
            if former := [entry.author for entry in held if entry.record.former]:
                cache.forget(former)

    def expel(self) -> None:
        """Forget whoever the decrees now shut out."""
        gate, chains = self._gate, self.chains()
        unwelcome = {author for author, c in chains.items() if c and not gate.welcomes(c)}
        gate.roster.forget(unwelcome)
        for author, chain in chains.items():
            if chain and author not in unwelcome and author not in gate.roster:
                gate.hear_of(chain)  # forgotten as a latecomer, but their invite is still good
        for cache in self:
            cache.forget(unwelcome)

    def sweep(self, keep: Iterable[str]) -> list[Entry]:
        """Expire entries and return them. Empty caches go, but for the topics in `keep`."""
        shift, kept = self._ages.settle(), set(keep)
        expired = [entry for cache in self for entry in cache.sweep(shift)]
        for topic in [t for t, cache in self.by_topic.items() if cache.is_empty and t not in kept]:
            del self.by_topic[topic]
        return expired
