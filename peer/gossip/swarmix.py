"""Swarmix keeps the most useful entries of one topic: the cache that recommendations come from.

An author's newest known record is in one of four places:

    cache     it has a slot
    retired   it is a withdrawal, or an edit with no slot: kept to correct those with an older one
    guests    it has no slot, but its author is a partner, for whom we choose entries
    dormant   it has expired, by a clock that may yet be corrected
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from operator import attrgetter

from peer import limits
from peer.bounded import remember
from peer.gossip import utility, wire
from peer.gossip.ages import Ages
from peer.gossip.digest import Index
from peer.gossip.entry import Entry
from peer.gossip.events import Changed, Event, MustStore
from peer.gossip.gep3 import Gep3
from peer.gossip.settings import Settings
from peer.members import trust
from peer.profile import EMPTY, Profile
from peer.recommend.timeliness import reference_day
from peer.stack import Stack

MAX_WITHDRAWALS = 500
MAX_EVICTED = 256
MAX_GUESTS = 256
MAX_GUEST_BYTES = 14 * limits.MIB  # counted when a large one arrives
SMALL_GUEST = 8 * 1024
RUMOR_TELLINGS = 5
MAX_RUMORS = 16
EARLIER = 4  # versions of an entry that a digest is searched for


class Swarmix(Gep3[bytes, Entry]):
    def __init__(
        self,
        settings: Settings,
        scorer: utility.Scorer,
        ages: Ages,
        circle: utility.Circle,
        events: list[Event],
    ) -> None:
        super().__init__(settings.cache, attrgetter("author"), attrgetter("similarity"))
        self.scorer = scorer
        self.profile = EMPTY  # the owner's shared ratings, which are all that utility may depend on
        self.day: int | None = None  # what timeliness counts from, if it counts
        self.bars: tuple[float, ...] = ()
        self.retired: dict[bytes, Entry] = {}
        self.guests: dict[bytes, Entry] = {}  # the latest visitor last
        self.dormant: dict[bytes, Entry] = {}
        self.revision = 0  # rises whenever the cache or `retired` changes
        self._settings = settings
        self._ages = ages
        self._circle = circle
        self._events = events
        self._rumors: dict[bytes, int] = {}  # fresh withdrawals, and how often still to tell them
        self._evicted: dict[bytes, int] = {}  # the versions of the last entries to lose a slot
        self._index: Index | None = None

    @property
    def index(self) -> Index:
        if self._index is None:
            least = self.bars[0] if len(self.bars) > 1 else -math.inf
            self._index = Index(list(self.cache.values()), list(self.retired.values()), least)
        return self._index

    @property
    def nearest(self) -> dict[bytes, Entry]:
        """Whom to dial: those who are here for their similarity, the most similar first.

        The timely are much the same few for everybody, and could not answer them all.
        """
        return self.index.nearest

    @property
    def is_empty(self) -> bool:
        return not (self.cache or self.retired or self.dormant)

    def known(self, author: bytes) -> Entry | None:
        return self.cache.get(author) or self.retired.get(author) or self.guests.get(author)

    def everything(self) -> list[Entry]:
        places = self.cache, self.retired, self.guests, self.dormant
        return [entry for place in places for entry in place.values()]

    def by_short_id(self) -> dict[bytes, Entry]:
        known = chain(self.guests.items(), self.retired.items(), self.cache.items())
        return {author[: wire.SHORT_ID]: entry for author, entry in known}

    # The paper's merge, select and adapt

    def supersedes(self, new: Entry, old: Entry) -> bool:
        return new.record.follows(old.record)

    def merge(self, pulled: Iterable[Entry]) -> dict[bytes, Entry]:
        """Retired edits compete too, since no partner would offer a version that we know."""
        edits = [entry for entry in self.retired.values() if not entry.withdrawn]
        return super().merge([*edits, *pulled])

    def select(self, merged: dict[bytes, Entry]) -> dict[bytes, Entry]:
        live = [entry for entry in merged.values() if not entry.withdrawn]
        ranked, circle = self.rank(live), self._circle
        pinned = []
        if circle.pinned:
            pinned = [entry for entry in ranked if entry.author in circle.pinned][: self.size // 2]
            ranked = [entry for entry in ranked if entry not in pinned]
        within, beyond = self._within_quota(ranked)
        room = self.size - len(pinned)
        chosen, self.bars = utility.select(within, room, min(room, self._settings.neighbors))
        chosen += pinned
        spare = beyond[: self.size - len(chosen)]
        for entries, over_quota in ((chosen, False), (spare, True)):
            for entry in entries:
                entry.over_quota = over_quota
        return {entry.author: entry for entry in chosen + spare}

    def _within_quota(self, ranked: list[Entry]) -> tuple[list[Entry], list[Entry]]:
        """No host has more than a quarter of the voters, and no branch more than 2 slots in 3."""
        within, beyond = utility.by_hosts(ranked, max(3, self._settings.neighbors // 4))
        within, crowding = utility.by_branches(within, max(trust.FEW, 2 * self.size // 3))
        return within, crowding + beyond

    def adapt(self, merged: dict[bytes, Entry], selected: dict[bytes, Entry]) -> None:
        super().adapt(merged, selected)
        for place in (self.retired, self.guests):
            for author in place.keys() & selected.keys():
                del place[author]
        for author in sorted(merged.keys() - selected.keys()):
            entry = merged[author]
            if entry.replaced or entry.withdrawn:
                self.retired[author] = entry
                self.guests.pop(author, None)
            elif entry.met:
                self._host(entry)
            self._note_eviction(entry)
        self._trim_retired()
        self.revision += 1
        self._index = None
        self._events.append(Changed())

    # Taking what a partner brings

    def is_news(self, entry: Entry) -> bool:
        author, version = entry.author, entry.record.version
        held = self.known(author)
        if held:
            return entry.record.follows(held.record)
        return version >= self._evicted.get(author, 0)

    def worth_checking(self, news: list[Entry], sender: bytes) -> list[Entry]:
        """Of unchecked news, what would be kept, most urgent first. The cache stays as it is."""
        self._score(news)
        updates = [
            entry
            for entry in news
            if entry.withdrawn or entry.author == sender or self.known(entry.author)
        ]
        slot_opens = any(
            entry.author in self.cache and (entry.withdrawn or not self._beats(entry))
            for entry in updates
        )
        others = [e for e in news if e not in updates and (slot_opens or self._beats(e))]
        return updates + self.rank(others)

    def admit(self, news: Sequence[Entry], sender: bytes) -> None:
        """Take checked news. The sender's own record stays as a guest's if it gets no slot."""
        for entry in news:
            self._succeed(entry)
        guest = self.guests.pop(sender, None)
        guest = next((entry for entry in news if entry.author == sender), guest)
        competing = [entry for entry in news if entry is not guest]
        if guest and (guest.withdrawn or guest.replaced or self._competes(guest)):
            competing.append(guest)
        if competing:
            self.absorb(competing)
            if self._reference_day() != self.day:
                self.tune(self.profile)
        if guest and not self.known(sender):
            self._host(guest)

    def meet(self, author: bytes, route: tuple[int, ...], load: int) -> None:
        """The author spoke to us itself, so only its own host answers for its entry."""
        if entry := self.cache.get(author):
            entry.route, entry.load, entry.met = route, load, True

    def _beats(self, entry: Entry) -> bool:
        bars = self.bars
        if not bars or entry.similarity > bars[0] or entry.author in self._circle.pinned:
            return True
        return len(bars) > 1 and entry.timeliness is not None and entry.timeliness > bars[1]

    def _competes(self, entry: Entry) -> bool:
        return entry.author in self.cache or self._beats(entry)

    def _succeed(self, entry: Entry) -> None:
        """Carry over what was known of the version that this one replaces."""
        record, author = entry.record, entry.author
        stored = self.cache.get(author) or self.retired.pop(author, None)
        stored = self.dormant.pop(author, None) or stored
        old = stored or self.guests.get(author)
        self._rumors.pop(author, None)
        entry.branch = self._circle.branch(record)
        if old:
            entry.bases, entry.met = old.bases_of(record), old.met
            entry.earlier = (*old.earlier[1 - EARLIER :], (old.record.head[:8], old.record.notice))
            # Otherwise whoever brings an update could push a neighbour out, or put off a visit.
            entry.born, entry.load = max(entry.born, old.born), old.load
            entry.route = entry.route if old.withdrawn else old.route
        if author in self.guests:
            self.guests[author] = entry
        retracts = stored is not None and stored.record.body_hash != record.body_hash
        entry.replaced = retracts or (stored is not None and stored.replaced)
        newly_withdrawn = record.withdrawn and not (old and old.withdrawn)
        if retracts or newly_withdrawn:
            self._events.append(MustStore())
        if newly_withdrawn and len(self._rumors) < MAX_RUMORS:
            self._rumors[author] = RUMOR_TELLINGS

    def rumors(self, most: int) -> list[Entry]:
        """Withdrawals to tell a partner who may hold nothing of them, so they cannot come back."""
        told = []
        for author in list(self._rumors)[:most]:
            left = self._rumors.pop(author) - 1
            if entry := self.retired.get(author):
                told.append(entry)
                if left:
                    self._rumors[author] = left
        return told

    # Staying bounded

    def _host(self, guest: Entry) -> None:
        self.guests[guest.author] = guest
        large = len(guest.record.body or b"") > SMALL_GUEST
        size = sum([len(e.record.body or b"") for e in self.guests.values()]) if large else 0
        while len(self.guests) > MAX_GUESTS or size > MAX_GUEST_BYTES:
            size -= len(self.guests.pop(next(iter(self.guests))).record.body or b"")

    def _note_eviction(self, entry: Entry) -> None:
        remember(self._evicted, entry.author, entry.record.version, MAX_EVICTED)

    def _trim_retired(self) -> None:
        """The oldest of each kind go, so strangers' withdrawals cannot push out neighbours'."""
        if len(self.retired) <= self.size:
            return
        kept: Counter[tuple[bool, bool]] = Counter()
        for author, entry in reversed(list(self.retired.items())):
            kind = entry.withdrawn, entry.replaced
            kept[kind] += 1
            if kept[kind] > (MAX_WITHDRAWALS if entry.withdrawn else self.size):
                del self.retired[author]

    # Changes that no partner brings

    def tune(self, profile: Profile) -> None:
        """Rank again, for this profile of the owner's."""
        self.profile = profile
        self.day = self._reference_day()
        self._score([*self.cache.values(), *self.retired.values(), *self.guests.values()])
        self.absorb(())

    def _reference_day(self) -> int | None:
        if not self.profile.order.any():
            return None
        return reference_day(self.index.stack, self._ages.today)

    def _score(self, entries: Sequence[Entry]) -> None:
        if entries:
            stack = Stack([entry.record.profile for entry in entries])
            similar, *timely = self.scorer(self.profile, stack, self.day)
            scores = zip_longest(entries, similar.tolist(), timely[0].tolist() if timely else ())
            for entry, similarity, timeliness in scores:
                entry.similarity, entry.timeliness = similarity, timeliness

    def restore(self, cache: list[Entry], retired: list[Entry], dormant: list[Entry]) -> None:
        """Take back what was stored. Its signatures were checked when it first came."""
        self.cache, self.retired, self.dormant = (
            {entry.author: entry for entry in place} for place in (cache, retired, dormant)
        )
        for entry in self.everything():
            entry.branch = self._circle.branch(entry.record)
        self._index = None
        self.tune(self.profile)

    def forget(self, authors: Iterable[bytes]) -> None:
        places = self.cache, self.retired, self.guests, self.dormant
        if [place.pop(author) for author in authors for place in places if author in place]:
            self.absorb(())
            self._events.append(MustStore())

    def sweep(self, shift: float) -> list[Entry]:
        """Put expired entries to sleep and return them, and wake those that no longer are.

        `shift` moves the dates that lie in the future.
        """
        now, trusted = self._ages.now, self._ages.trusted
        places = self.cache, self.retired, self.guests
        held = [entry for place in places for entry in place.values()]
        for entry in held:
            if entry.born > now:
                entry.born += shift
        woken = [entry for entry in self.dormant.values() if not entry.expired(now)]
        expired = [e for e in held if e.expired(now) and (trusted or not e.withdrawn)]
        if not (woken or expired or shift or (trusted and self.dormant)):
            return []
        for entry in expired:
            for place in places:
                place.pop(entry.author, None)
            self._note_eviction(entry)
        asleep = [entry for entry in (*expired, *self.dormant.values()) if entry.expired(now)]
        self.dormant = {} if trusted else {e.author: e for e in asleep[-2 * self.size :]}
        self._score(woken)
        self.absorb(woken)
        return expired
