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

MAX_WITHDRAWALS = 1000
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
        self._origin_quota, self._via_quota = self.quotas(settings)
        self._index: Index | None = None

    def quotas(self, settings: Settings) -> tuple[int, int]:
        """How many entries one host may own, and how many it may vouch for alone."""
        return max(2, settings.neighbors // 4), max(4, settings.neighbors // 2)

    @property
    def index(self) -> Index:
        index = self._index
        if index is None or index.revision != self.revision or index.entries[0] is not self.own:
            cached = [self.own, *self.cache.values()]
            index = self._index = Index(cached, list(self.retired.values()), self.revision)
        return index

    def supersedes(self, new: Entry, old: Entry) -> bool:
        return new.item.timestamp > old.item.timestamp

    def rank(self, merged: Iterable[Entry]) -> list[Entry]:
        """By similarity, but what exceeds one host's share comes last, and empty profiles never."""
        ranked = super().rank([entry for entry in merged if entry.item.rated])
        origins: dict[int, int] = {}
        vias: dict[int, int] = {}
        within, beyond = [], []
        for entry in ranked:
            origin, via = entry.origin, entry.via
            owned, vouched = origins.get(origin, 0), vias.get(via, 0)
            entry.surplus = owned >= self._origin_quota or vouched >= self._via_quota
            if entry.surplus:
                beyond.append(entry)
            else:
                origins[origin], vias[via] = owned + (origin != LOCAL), vouched + (via != LOCAL)
                within.append(entry)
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
        """Entries for the parcels, unchecked. A lone heartbeat takes the profile already held."""
        entries = []
        for heartbeat, encoded, age, origin, load in parcels:
            item = self._read(heartbeat, encoded)
            held = None if item.whole else self.known(item.id)
            if held and held.item.profile_hash == item.profile_hash:
                item = self._read(heartbeat, held.item.encoded)
                item.profile = held.item.profile
            entries.append(Entry(item, now - age, 0.0, origin or host, host, load))
        return entries

    def is_news(self, entry: Entry) -> bool:
        held = self.known(entry.item.id)
        return held is None or entry.item.timestamp > held.item.timestamp

    def pull(self, entries: Iterable[Entry], now: float) -> None:
        news = [e for e in entries if e.item.whole and self.is_news(e) and not e.expired(now)]
        self._rescore(news)
        bar = -math.inf if self.bar is None else self.bar
        news = [
            entry
            for entry in news
            if (entry.similarity > bar and entry.item.rated) or self._matters_anyway(entry)
        ]
        # Signatures are slow to check, so only now, but before anything changes.
        if not all(entry.item.genuine for entry in news):
            raise RefusedError("forged")
        for entry in news:
            self._succeed(entry, self.known(entry.item.id))
        if news:
            self.absorb(news)

    def _matters_anyway(self, entry: Entry) -> bool:
        return entry.item.withdrawn or self.known(entry.item.id) is not None

    def adapt(self, merged: dict[bytes, Entry], selected: dict[bytes, Entry]) -> None:
        super().adapt(merged, selected)
        for owner in sorted(merged.keys() - selected.keys()):
            if merged[owner].changed:
                self.retired[owner] = merged[owner]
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
        if entry.item.withdrawn:
            entry.changed = True
            if len(self.rumors) < MAX_RUMORS and not (old and old.item.withdrawn):
                self.rumors[owner] = RUMOR_TELLINGS

    def _trim_retired(self) -> None:
        """The oldest go first. Withdrawals are small and matter more, so more of them stay."""
        if len(self.retired) <= self.size:
            return
        kept: Counter[bool] = Counter()
        for owner, entry in reversed(list(self.retired.items())):
            kept[entry.item.withdrawn] += 1
            if kept[entry.item.withdrawn] > (
                MAX_WITHDRAWALS if entry.item.withdrawn else self.size
            ):
                del self.retired[owner]

    def _rescore(self, entries: Sequence[Entry]) -> None:
        for entry, score in zip(entries, self.score(self.own.item.profile, entries), strict=True):
            entry.similarity = score

    def retune(self) -> None:
        """Rank again, for an owner whose profile has changed."""
        self._rescore(list(self.cache.values()))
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
