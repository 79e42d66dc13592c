"""Digests: four salted bytes that say which version of whose entry a peer holds.

A fresh salt each time makes a collision cost one exchange, never the same entry twice.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from peer.gossip.entry import Entry, Item
from peer.profile import Floats, Stack
from peer.recommend.similarity import Similarity

# A tag's 32 bits, from the top: 20 for the owner, 6 for the profile and 6 for the version.
_PROFILE_UNIT = 1 << 6
_OWNER_UNIT = 1 << 12
_DROP = np.array([44, 58, 58], np.uint64)
_PLACE = np.array([_OWNER_UNIT, _PROFILE_UNIT, 1], np.uint64)
_FEW = 8  # up to one entry in so many, a stack of their own is quicker than the whole
_GOLDEN = 0x9E3779B97F4A7C15


class Difference(NamedTuple):
    """How a partner's digest differs from an index."""

    lacking: NDArray[np.bool_]  # for each stacked entry: the partner has no version of it
    # The entries that it has another version of, and whether the profile differs too.
    outdated: list[tuple[Entry, bool]]


class Index:
    """The owner's entry and the cache as arrays. A settled peer builds it once for many uses."""

    def __init__(self, cached: list[Entry], retired: list[Entry], revision: int) -> None:
        self.entries = cached + retired
        self.revision = revision
        self._cached = len(cached)
        self._items = [entry.item for entry in self.entries]
        words = b"".join([item.words for item in self._items])
        self._words = np.frombuffer(words, "<u8").reshape(-1, 3)
        self._salt = -1
        self._scores: dict[bytes | None, Floats] = {}

    @cached_property
    def stack(self) -> Stack:
        return Stack([item.profile for item in self._items[: self._cached]])

    @cached_property
    def _senders(self) -> list[bytes]:
        return [item.sender for item in self._items[: self._cached]]

    def sent_by(self, sender: bytes) -> Entry | None:
        return self.entries[self._senders.index(sender)] if sender in self._senders else None

    def scores(self, partner: Item, lacking: NDArray[np.bool_], similarity: Similarity) -> Floats:
        """What each stacked entry is worth to a partner; at least each that it lacks."""
        if (scores := self._scores.get(partner.encoded)) is not None:
            return scores
        places = lacking.nonzero()[0].tolist()
        if len(places) <= len(lacking) // _FEW:  # among friends, everyone soon holds everyone
            scores = np.zeros(len(lacking))
            few = Stack([self._items[place].profile for place in places])
            scores[places] = similarity(partner.profile, few)
            return scores
        scores = similarity(partner.profile, self.stack)
        held = self.sent_by(partner.sender)
        if held and held.item.encoded == partner.encoded:  # a neighbour, who will come again
            self._scores[held.item.encoded] = scores
        return scores

    def _tags(self, salt: int) -> NDArray[np.uint32]:
        if salt != self._salt:
            multiplier = np.uint64((2 * salt + 1) * _GOLDEN % 2**64)
            self._salted = np.asarray((self._words * multiplier >> _DROP).dot(_PLACE), "<u4")
            self._salt = salt
        return self._salted

    def digest(self, salt: int) -> bytes:
        """Sorted, so that the order does not rank the sender's neighbours."""
        tags = self._tags(salt)[: self._cached].copy()
        tags.sort()
        return tags.tobytes()

    def compare(self, digest: bytes, salt: int) -> Difference:
        mine, theirs = self._tags(salt), np.frombuffer(digest, "<u4")
        nearest = theirs.take(theirs.searchsorted(mine & ~np.uint32(_OWNER_UNIT - 1)), mode="clip")
        differing = nearest ^ mine
        lacking = differing >= _OWNER_UNIT
        places = ((differing > 0) ^ lacking).nonzero()[0].tolist()
        outdated = [(self.entries[at], bool(differing[at] >= _PROFILE_UNIT)) for at in places]
        return Difference(lacking[: self._cached], outdated)
