"""What to push: only what the partner lacks and would keep."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

from peer import limits
from peer.gossip.entry import Entry, Item
from peer.gossip.partners import FAIR_LOAD
from peer.gossip.swarmix import Swarmix
from peer.gossip.wire import BUSY_BYTES, MAX_BUSY, MAX_PARCELS, MAX_ROUTE, Busy, Parcel, Want

# Entries a message, for each 60 slots. The best few teach the most, and the rest would soon be
# evicted. An answer has more, because the caller chose whom to ask.
ANSWERED, PUSHED = 3, 1
RUMORS_SENT = 2
BUDGET = limits.MIB


class Offer(NamedTuple):
    parcels: list[Parcel] | None  # None while the partner's profile is unknown
    holds_us: bool = False  # whether the partner has our entry, or will keep it now
    busy: Sequence[Busy] = ()


def measure_tag(name: str) -> int:
    return zlib.crc32(name.lower().encode()) & 0xFFFF


def everything(swarmix: Swarmix, now: float) -> list[Parcel]:
    """The paper's push: the whole cache and oneself. Recent withdrawals go with it."""
    withdrawals = [entry for entry in swarmix.retired.values() if entry.item.withdrawn]
    entries = [*withdrawals[-swarmix.size :], *swarmix.cache.values()]
    parcels = [entry.parcel(now) for entry in entries if not entry.expired(now)]
    return [swarmix.own.parcel(now), *_within(limits.MAX_PROFILE_BYTES, parcels)]


def tailored(swarmix: Swarmix, partner: Item, want: Want, now: float, *, first: bool) -> Offer:
    """Newer versions of what the partner holds, then the best entries that beat its bar.

    The first to answer always introduces itself, so that the other can choose for it in turn.
    """
    index, own = swarmix.index, swarmix.own
    lacking, outdated = index.compare(want.digest, want.salt)
    passing = []
    if lacking.any():
        scores = index.scores(partner, lacking, swarmix.similarity)
        wanted = lacking if want.bar is None else lacking & (scores > want.bar)
        passing = sorted(wanted.nonzero()[0].tolist(), key=scores.__getitem__, reverse=True)
    batch = (ANSWERED if first else PUSHED) * max(1, swarmix.size // 60)
    fit = (index.entries[place] for place in passing)
    chosen = list(islice((entry for entry in fit if _may_spread(entry, now)), batch))
    holds_us = not lacking[0] or own in chosen
    parcels = [
        # The partner is sent its own heartbeat only to learn that it has forgotten a version.
        entry.parcel(now, whole=changed and entry.item.id != partner.id)
        for entry, changed in outdated
        if not entry.expired(now)
    ]
    parcels += _rumors(swarmix, now)
    parcels += [entry.parcel(now) for entry in chosen]
    introduction = [own.parcel(now)] if first and not holds_us else []
    busy = _busy(compress(index.entries, (~lacking).tolist())) if first else ()
    return Offer(introduction + _within(BUDGET, parcels), holds_us, busy)


def _busy(held_by_both: Iterable[Entry]) -> list[Busy]:
    """A popular entry spreads before its owner is overloaded, so the news has to follow it."""
    overloaded = [entry for entry in held_by_both if entry.load > FAIR_LOAD]
    return [Busy(entry.item.id[:BUSY_BYTES], entry.load) for entry in overloaded[:MAX_BUSY]]


def _may_spread(entry: Entry, now: float) -> bool:
    """A route that no longer fits a parcel would lose the host that is to blame for it."""
    return entry.item.rated and not entry.expired(now) and len(entry.route) <= MAX_ROUTE


def _rumors(swarmix: Swarmix, now: float) -> Iterator[Parcel]:
    """A withdrawal also goes to peers that hold nothing of it, so that it cannot come back."""
    for owner in list(swarmix.rumors)[:RUMORS_SENT]:
        left = swarmix.rumors.pop(owner) - 1
        if entry := swarmix.retired.get(owner):
            if left:
                swarmix.rumors[owner] = left
            yield entry.parcel(now)


def _within(budget: int, parcels: Iterable[Parcel]) -> list[Parcel]:
    """As many as fit. The first always does, so that the largest profile can travel too."""
    taken: list[Parcel] = []
    for parcel in parcels:
        size = len(parcel.heartbeat) + len(parcel.profile or b"")
        if not taken or size <= budget:
            taken.append(parcel)
            budget -= size
    return taken[: MAX_PARCELS - 1]
