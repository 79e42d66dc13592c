"""What to push: only what the partner lacks and would keep."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from peer import limits
from peer.gossip import delta, loads, wire
from peer.gossip.ages import Ages
from peer.gossip.digest import is_version
from peer.gossip.entry import Entry
from peer.gossip.swarmix import Swarmix
from peer.profile import EMPTY, Profile

# Entries in one section, for each 60 slots. The best few teach the most, and the rest would soon
# be evicted. An answer has more than a push, because the caller chose whom to ask.
ANSWERED, PUSHED = 3, 1
RUMORS_SENT = 2
BUDGET = limits.MIB  # for the parcels of one message
SWAP_BUDGET = limits.MAX_PROFILE_BYTES  # the same, where whole caches are swapped


def measure_tag(name: str) -> int:
    return zlib.crc32(name.lower().encode()) & 0xFFFF


@dataclass
class Offer:
    parcels: list[wire.Parcel]
    notices: list[wire.Notice]


class Offers:
    def __init__(self, ages: Ages, measure: int) -> None:
        self._ages = ages
        self._measure = measure

    def everything(self, cache: Swarmix) -> list[wire.Parcel]:
        """The paper's push: the whole cache. Recent withdrawals go with it."""
        withdrawals = [entry for entry in cache.retired.values() if entry.withdrawn]
        entries = [*withdrawals[-cache.size :], *cache.cache.values()]
        return [entry.parcel(self._ages) for entry in entries if entry.may_spread(self._ages.now)]

    def to(
        self, cache: Swarmix, theirs: wire.Section, partner: bytes, salt: int, answering: bool
    ) -> Offer:
        """What a partner's notices and want call for."""
        offer = Offer([], [])
        if theirs.notices:
            self._reconcile(cache, theirs.notices, offer)
        want = theirs.want
        if want is None or want.digest is None:
            return offer
        index = cache.index
        lacking, differing = index.compare(want.digest, salt)
        noticed = {notice.author for notice in theirs.notices}
        for entry, tag in differing:
            # A digest does not say who has the newer version. A notice settles that, and keeps a
            # body that may have been retracted off the wire.
            if entry.author[: wire.SHORT_ID] in noticed:
                continue
            if not entry.withdrawn:
                offer.notices.append(entry.record.notice)
                offer.parcels += self._foreseen(entry, tag, salt)
            elif entry.may_spread(self._ages.now):
                offer.parcels.append(entry.parcel(self._ages))
        offer.parcels += [entry.parcel(self._ages) for entry in cache.rumors(RUMORS_SENT)]
        if (place := index.places.get(partner)) is not None:
            lacking[place] = False
        known = cache.known(partner)
        if (known or not theirs.mine) and np.count_nonzero(lacking):
            profile = known.record.profile if known and theirs.mine else EMPTY
            batch = (ANSWERED if answering else PUSHED) * max(1, cache.size // 60)
            for entry in self._best(cache, profile, want, lacking, batch):
                loads.hand_on(entry)
                offer.parcels.append(entry.parcel(self._ages))
        return offer

    def _foreseen(self, entry: Entry, tag: int, salt: int) -> list[wire.Parcel]:
        """If the tag looks like a version that we had, a small update saves a round trip."""
        for word, notice in reversed(entry.earlier):
            if is_version(tag, word, salt) and entry.may_spread(self._ages.now):
                parcel = entry.parcel(self._ages, notice)
                return [parcel] if len(parcel.body or b"") <= delta.SMALL else []
        return []

    def _reconcile(self, cache: Swarmix, notices: Sequence[wire.Notice], offer: Offer) -> None:
        """Send what is newer here, and ask for what is newer there."""
        known = cache.by_short_id()
        for notice in notices:
            if (entry := known.pop(notice.author, None)) is None:
                continue
            if entry.record.rank < notice.rank:
                offer.notices.append(entry.record.notice)
            elif entry.record.rank > notice.rank and entry.may_spread(self._ages.now):
                offer.parcels.append(entry.parcel(self._ages, notice))

    def _best(
        self,
        cache: Swarmix,
        profile: Profile,
        want: wire.Want,
        lacking: NDArray[np.bool_],
        count: int,
    ) -> list[Entry]:
        """Of the entries that beat one of the partner's bars, the best by each utility in turn."""
        index = cache.index
        bars = want.bars if want.measure == self._measure else ()  # another measure's say nothing
        rankings = []
        for which, scores in enumerate(cache.scorer(profile, index.stack, want.day)):
            wanted = lacking & (scores > bars[which]) if which < len(bars) else lacking
            if places := wanted.nonzero()[0].tolist():
                rankings.append(sorted(places, key=scores.tolist().__getitem__, reverse=True))
        chosen = []
        for place in dict.fromkeys(chain.from_iterable(zip_longest(*rankings))):
            if place is None:
                continue
            entry = index.cached[place]
            # A route that no longer fits a parcel would lose the host that is to blame for it.
            if entry.may_spread(self._ages.now) and len(entry.route) <= wire.MAX_ROUTE:
                chosen.append(entry)
                if len(chosen) == count:
                    break
        return chosen


def fit(sections: Sequence[wire.Section], budget: int) -> None:
    """Cut the parcels down to the budget. One may exceed it, so that the largest can travel too."""
    room, oversized = wire.MAX_PARCELS, False
    for section in sections:
        kept = []
        for parcel in section.parcels[:room]:
            parts = parcel.delta.parts if parcel.delta else ()
            size = len(parcel.head) + len(parcel.body or b"") + sum(map(len, parts))
            if size <= budget:
                budget -= size
            elif oversized:
                continue
            else:
                oversized = True
            kept.append(parcel)
        section.parcels = kept or ()
        section.notices = section.notices[: wire.MAX_PARCELS] or ()
        room -= len(kept)
