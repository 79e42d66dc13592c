"""What to push: only what the partner lacks and would keep."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from peer import limits
from peer.gossip import digest
from peer.gossip.entry import Entry
from peer.gossip.swarmix import Swarmix
from peer.gossip.wire import MAX_PARCELS, Parcel, Want
from peer.profile import Profile

BATCH = 12  # the best few teach a newcomer the most, and the rest would soon be evicted
RUMORS_SENT = 2
BUDGET = limits.MIB


class Offer(NamedTuple):
    parcels: list[Parcel]
    holds_us: bool  # whether the partner has our entry, or will keep it now


def measure_tag(name: str) -> int:
    return zlib.crc32(name.lower().encode()) & 0xFFFF


def everything(swarmix: Swarmix, own: Entry, now: float) -> Offer:
    """The paper's push: the whole cache and oneself. Recent withdrawals go with it."""
    withdrawals = [entry for entry in swarmix.retired.values() if entry.item.withdrawn]
    entries = [*withdrawals[-swarmix.size :], *swarmix.cache.values()]
    parcels = (entry.parcel(now) for entry in entries if not entry.expired(now))
    return Offer([own.parcel(now), *_within(limits.MAX_PROFILE_BYTES, parcels)], False)


def tailored(
    swarmix: Swarmix,
    own: Entry,
    partner: bytes,
    taste: Profile,
    want: Want,
    now: float,
    first: bool,
) -> Offer:
    """Newer versions of what the partner holds, then the best entries that beat its bar.

    The first to answer always introduces itself, so that the other can choose for it in turn.
    """
    theirs = digest.read(want.digest)
    cached = len(swarmix.cache) + 1
    entries = [own, *swarmix.cache.values(), *swarmix.retired.values()]
    updates: list[Parcel] = []
    lacking: list[Entry] = []
    for place, tag in enumerate(digest.tags(entries, want.salt).tolist()):
        held = theirs.get(tag >> digest.OWNER_SHIFT)
        if held == tag:
            continue
        entry = entries[place]
        if entry.expired(now):
            continue
        if held is not None:
            same_profile = held >> digest.VERSION_BITS == tag >> digest.VERSION_BITS
            whole = not (same_profile or entry.item.id.startswith(partner))
            updates.append(entry.parcel(now, whole=whole))
        elif place < cached and len(entry.item.profile.keys):
            lacking.append(entry)

    scored = zip(swarmix.score(taste, lacking), lacking, strict=True)
    passing = [pair for pair in scored if want.bar is None or pair[0] > want.bar]
    passing.sort(key=lambda pair: pair[0], reverse=True)
    chosen = [entry for _, entry in passing[:BATCH]]
    held_already = int(digest.tags([own], want.salt)[0]) >> digest.OWNER_SHIFT in theirs
    holds_us = held_already or own in chosen
    introduction = [own.parcel(now)] if first and not holds_us else []
    rest = [*updates, *_rumors(swarmix, now), *(entry.parcel(now) for entry in chosen)]
    return Offer([*introduction, *_within(BUDGET, rest)], holds_us)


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
