"""Swarmix keeps the most similar entries: the cache that recommendations come from."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from peer.errors import RefusedError
from peer.gossip.address import LOCAL
from peer.gossip.digest import Index
from peer.gossip.entry import Entry, Item
from peer.gossip.gep3 import Gep3
from peer.gossip.settings import Settings
from peer.gossip.wire import Parcel
from peer.profile import Profile, Stack
from peer.recommend.similarity import Similarity

MAX_CHECKS = 128  # signatures for one message; what is left over is offered again
MAX_WITHDRAWALS = 500
MAX_EVICTED = 256
RUMOR_TELLINGS = 5
MAX_RUMORS = 16

ReadItem = Callable[[bytes, bytes | None], Item]


class Swarmix(Gep3[bytes, Entry]):
    def __init__(
        self, own: Entry, settings: Settings, similarity: Similarity, read: ReadItem = Item
    ) -> None:
        super().__init__(settings.cache, attrgetter("item.id"), attrgetter("similarity"))
        self.similarity = similarity
        self.own = own  # the owner's shared ratings are all that utility may depend on
        # Newest versions that have no slot. They keep older ones out, and correct their holders.
        self.retired: dict[bytes, Entry] = {}
        self.rumors: dict[bytes, int] = {}  # fresh withdrawals, and how often still to tell them
        self.revision = 0  # rises whenever the cache or `retired` changes
        # The similarity that an entry must beat to get in, or None while any would.
        self.bar: float | None = None
        self._read = read
        self._quota = self.quota(settings)
        self._evicted: dict[bytes, int] = {}  # the timestamps of the last entries to lose a slot
        self._index: Index | None = None

    def quota(self, settings: Settings) -> int:
        """How many entries may have come from, or through, one host."""
        return max(3, settings.neighbors // 4)

    @property
    def index(self) -> Index:
        index = self._index
        if index is None or index.revision != self.revision or index.entries[0] is not self.own:
            cached = [self.own, *self.cache.values()]
            index = self._index = Index(cached, list(self.retired.values()), self.revision)
        return index

    def supersedes(self, new: Entry, old: Entry) -> bool:
        return new.item.timestamp > old.item.timestamp

    def merge(self, pulled: Iterable[Entry]) -> dict[bytes, Entry]:
        """Retired entries compete too, since nobody can bring their version as news."""
        return super().merge([*(e for e in self.retired.values() if e.item.rated), *pulled])

    def rank(self, merged: Iterable[Entry]) -> list[Entry]:
        """By similarity, but what exceeds one host's share comes last, and empty profiles never."""
        shares: dict[int, int] = {}
        spent: set[int] = set()
        within, beyond = [], []
        for entry in super().rank([entry for entry in merged if entry.item.rated]):
            route = entry.route
            entry.surplus = not spent.isdisjoint(route)
            if entry.surplus:
                beyond.append(entry)
                continue
            within.append(entry)
            for host in route:
                shares[host] = share = shares.get(host, 0) + 1
                if share == self._quota and host != LOCAL:
                    spent.add(host)
        return within + beyond

    def known(self, owner: bytes) -> Entry | None:
        return self.cache.get(owner) or self.retired.get(owner)

    def score(self, profile: Profile, entries: Sequence[Entry]) -> list[float]:
        if not entries:
            return []
        stack = Stack([entry.item.profile for entry in entries])
        scores: list[float] = self.similarity(profile, stack).tolist()
        return scores

    def unpack(self, parcels: Iterable[Parcel], host: int, now: float) -> list[Entry]:
        """Each owner's newest version among the parcels, unchecked."""
        newest: dict[bytes, Entry] = {}
        for heartbeat, encoded, age, route, load in parcels:
            item = self._read(heartbeat, encoded)
            twin = newest.get(item.id)
            if not twin or (item.timestamp, item.whole) > (twin.item.timestamp, twin.item.whole):
                newest[item.id] = Entry(item, now - age, 0.0, self.extend(route, host), load)
        for entry in newest.values():
            held = None if entry.item.whole else self.known(entry.item.id)
            if held and held.item.profile_hash == entry.item.profile_hash:  # a lone heartbeat
                entry.item = self._read(entry.item.heartbeat, held.item.encoded)
                entry.item.profile = held.item.profile
        return list(newest.values())

    def extend(self, route: Iterable[int], host: int) -> tuple[int, ...]:
        """The route with its sender. Nobody elsewhere can claim this machine for it."""
        before = [hop for hop in dict.fromkeys(route) if hop not in (LOCAL, host)]
        return (*before, host) if before or host != LOCAL else ()

    def is_news(self, entry: Entry) -> bool:
        owner, timestamp = entry.item.id, entry.item.timestamp
        held = self.known(owner)
        return timestamp > held.item.timestamp if held else timestamp >= self._evicted.get(owner, 0)

    def pull(self, entries: Iterable[Entry], now: float) -> None:
        self.admit(self.vet(entries, now))

    def vet(self, entries: Iterable[Entry], now: float) -> list[Entry]:
        """The entries worth admitting, with their signatures checked. Nothing changes yet."""
        news = [e for e in entries if e.item.whole and self.is_news(e) and not e.expired(now)]
        if not news:
            return news
        self._rescore(news)
        bar = -math.inf if self.bar is None else self.bar
        updates = [e for e in news if e.item.withdrawn or self.known(e.item.id)]
        if any(
            e.item.id in self.cache and (e.similarity < bar or not e.item.rated) for e in updates
        ):
            bar = -math.inf  # that slot is open again
        others = [e for e in news if e.similarity > bar and e.item.rated and e not in updates]
        news = [*updates, *sorted(others, key=self.utility, reverse=True)][:MAX_CHECKS]
        if not all(entry.item.genuine for entry in news):
            raise RefusedError("forged")
        return news

    def admit(self, news: Sequence[Entry]) -> None:
        for entry in news:
            self._succeed(entry, self.known(entry.item.id))
        if news:
            self.absorb(news)

    def adapt(self, merged: dict[bytes, Entry], selected: dict[bytes, Entry]) -> None:
        super().adapt(merged, selected)
        for owner in self.retired.keys() & selected.keys():
            del self.retired[owner]
        for owner in sorted(merged.keys() - selected.keys()):
            entry = merged[owner]
            if entry.changed or entry.item.withdrawn:
                self.retired[owner] = entry
            self._evicted.pop(owner, None)
            self._evicted[owner] = entry.item.timestamp
            if len(self._evicted) > MAX_EVICTED:
                del self._evicted[next(iter(self._evicted))]
        self._trim_retired()
        last = next(reversed(selected.values())) if len(selected) == self.size else None
        self.bar = last.similarity if last and not last.surplus else None
        self.revision += 1

    def _succeed(self, entry: Entry, old: Entry | None) -> None:
        owner = entry.item.id
        self.retired.pop(owner, None)
        self.rumors.pop(owner, None)
        if old is not None:
            entry.met, entry.holds_us = old.met, old.holds_us
            entry.changed = old.changed or old.item.profile_hash != entry.item.profile_hash
            # Or whoever brought the update could push a neighbour out, by its age or its route.
            entry.born = max(entry.born, old.born)
            if old.item.rated:
                entry.route = old.route
        fresh = entry.item.withdrawn and not (old and old.item.withdrawn)
        if fresh and len(self.rumors) < MAX_RUMORS:
            self.rumors[owner] = RUMOR_TELLINGS

    def _trim_retired(self) -> None:
        """The oldest of each kind go, so strangers' withdrawals cannot push out neighbours'."""
        if len(self.retired) <= self.size:
            return
        kept: Counter[tuple[bool, bool]] = Counter()
        for owner, entry in reversed(list(self.retired.items())):
            kind = entry.item.withdrawn, entry.changed
            kept[kind] += 1
            if kept[kind] > (MAX_WITHDRAWALS if entry.item.withdrawn else self.size):
                del self.retired[owner]

    def _rescore(self, entries: Sequence[Entry]) -> None:
        for entry, score in zip(entries, self.score(self.own.item.profile, entries), strict=True):
            entry.similarity = score

    def retune(self) -> None:
        """Rank again, for an owner whose profile has changed."""
        self._rescore([*self.cache.values(), *self.retired.values()])
        self.absorb(())

    def restore(self, own: Entry, cache: Iterable[Entry], retired: Iterable[Entry]) -> None:
        """Take back what was stored. Its signatures were checked when it first came."""
        self.cache = {entry.item.id: entry for entry in cache}
        self.retired = {entry.item.id: entry for entry in retired}
        self.own = own
        self.retune()

    def expire(self, now: float) -> list[Entry]:
        """Drop, and return, the entries whose owners have been silent for too long."""
        gone = [e for held in (self.cache, self.retired) for e in held.values() if e.expired(now)]
        for entry in gone:
            self.cache.pop(entry.item.id, None)
            self.retired.pop(entry.item.id, None)
        if gone:
            self.absorb(())
        return gone
