"""Swarmix keeps the most similar entries: the cache that recommendations come from."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from peer.errors import RefusedError
from peer.gossip.address import LOCAL
from peer.gossip.entry import Entry, Item
from peer.gossip.gep3 import Gep3
from peer.gossip.settings import Settings
from peer.gossip.wire import Parcel
from peer.profile import EMPTY, Profile, Stack
from peer.recommend.similarity import Similarity

MAX_WITHDRAWALS = 1000
RUMOR_TELLINGS = 5
MAX_RUMORS = 16

ReadItem = Callable[[bytes, bytes | None], Item]


class Swarmix(Gep3[bytes, Entry]):
    def __init__(self, settings: Settings, similarity: Similarity, read: ReadItem = Item) -> None:
        super().__init__(settings.cache)
        self.similarity = similarity
        self.profile = EMPTY  # the owner's shared ratings: all that utility may depend on
        # Newest versions that have no slot. They keep older ones out, and correct their holders.
        self.retired: dict[bytes, Entry] = {}
        self.rumors: dict[bytes, int] = {}  # fresh withdrawals, and how often still to tell them
        self.revision = 0  # rises whenever the cache or `retired` changes
        self._read = read
        self._origin_quota, self._via_quota = self.quotas(settings)
        self._crowded = False

    def quotas(self, settings: Settings) -> tuple[int, int]:
        """How many entries one host may own, and how many it may vouch for alone."""
        return max(2, settings.neighbors // 4), max(2, settings.cache // 3)

    def identify(self, data: Entry) -> bytes:
        return data.item.id

    def supersedes(self, new: Entry, old: Entry) -> bool:
        return new.item.timestamp > old.item.timestamp

    def utility(self, data: Entry) -> float:
        return data.similarity

    def rank(self, merged: Iterable[Entry]) -> list[Entry]:
        """By similarity, but what exceeds one host's share comes last, and empty profiles never."""
        ranked = super().rank(entry for entry in merged if len(entry.item.profile.keys))
        origins: dict[int, int] = {}
        vias: dict[int, int] = {}
        within, beyond = [], []
        for entry in ranked:
            from_origin, from_via = origins.get(entry.origin, 0), vias.get(entry.via, 0)
            if from_origin < self._origin_quota and from_via < self._via_quota:
                origins[entry.origin] = from_origin + (entry.origin != LOCAL)
                vias[entry.via] = from_via + (entry.via != LOCAL)
                within.append(entry)
            else:
                beyond.append(entry)
        self._crowded = len(within) >= self.size
        return within + beyond

    @property
    def bar(self) -> float | None:
        """The similarity that an entry must beat, or None while any would get in."""
        full = self._crowded and len(self.cache) == self.size
        return next(reversed(self.cache.values())).similarity if full else None

    def known(self, owner: bytes) -> Entry | None:
        return self.cache.get(owner) or self.retired.get(owner)

    def sender(self, prefix: bytes) -> Entry | None:
        return next((e for owner, e in self.cache.items() if owner.startswith(prefix)), None)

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
        if news:
            self._rescore(news)
            self.absorb(news)

    def adapt(self, merged: dict[bytes, Entry], selected: dict[bytes, Entry]) -> None:
        """Signatures are slow to check, so only what changes something is checked: first."""
        accepted = [
            entry
            for owner, entry in merged.items()
            if entry is not self.cache.get(owner)
            and (owner in selected or entry.item.withdrawn or self.known(owner))
        ]
        if not all(entry.item.genuine for entry in accepted):
            raise RefusedError("forged")
        for entry in accepted:
            self._succeed(entry, self.known(entry.item.id))
        for owner, entry in merged.items():
            if owner not in selected and entry.changed:
                self.retired[owner] = entry
        if accepted or list(selected) != list(self.cache):
            self.revision += 1
            self._trim_retired()
        super().adapt(merged, selected)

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
        for entry, score in zip(entries, self.score(self.profile, entries), strict=True):
            entry.similarity = score

    def retune(self, profile: Profile) -> None:
        self.profile = profile
        self._rescore(list(self.cache.values()))
        self.absorb(())
        self.revision += 1

    def restore(self, profile: Profile, cache: Iterable[Entry], retired: Iterable[Entry]) -> None:
        """Take back what was stored. Its signatures were checked when it first came."""
        self.cache = {entry.item.id: entry for entry in cache}
        self.retired = {entry.item.id: entry for entry in retired}
        self.retune(profile)

    def expire(self, now: float) -> list[Entry]:
        """Drop, and return, the entries whose owners have been silent for too long."""
        gone = [e for held in (self.cache, self.retired) for e in held.values() if e.expired(now)]
        for entry in gone:
            self.cache.pop(entry.item.id, None)
            self.retired.pop(entry.item.id, None)
            self.revision += 1
        return gone
