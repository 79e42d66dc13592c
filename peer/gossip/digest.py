"""Digests: three salted bytes for each entry, which say whose it is and which version.

The salt is new in each exchange, so a collision delays an entry by one exchange at most.
"""

from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peer.gossip import wire
from peer.gossip.entry import Entry
from peer.stack import Stack

# A tag has 18 bits for the author, above 6 for the version.
_VERSIONS = 1 << 6
_DROPPED_BITS = np.array([46, 58], np.uint64)
_PLACES = np.array([_VERSIONS, 1], np.uint64)
_AUTHOR_BITS = np.array(2**24 - _VERSIONS, np.uint32)
_BYTE_VALUES = np.array([1, 1 << 8, 1 << 16], np.uint32)
_GOLDEN = 0x9E3779B97F4A7C15


class Difference(NamedTuple):
    lacking: NDArray[np.bool_]  # for each cached entry: the partner has no version of it
    differing: list[tuple[Entry, int]]  # with the tag of the partner's version, older or newer


class Index:
    """One state of a cache, as arrays. A settled peer builds it once for many exchanges."""

    def __init__(self, cached: list[Entry], retired: list[Entry], least: float = -np.inf) -> None:
        """An entry less similar than `least` has its slot for another utility."""
        self.cached = cached
        self._least = least
        self._entries = cached + retired
        words = b"".join([entry.words for entry in self._entries])
        self._words = np.frombuffer(words, "<u8").reshape(-1, 2)
        self._salt = -1

    @cached_property
    def stack(self) -> Stack:
        return Stack([entry.record.profile for entry in self.cached])

    @cached_property
    def nearest(self) -> dict[bytes, Entry]:
        ranked = sorted(self.cached, key=attrgetter("similarity"), reverse=True)
        ranked.sort(key=attrgetter("over_quota"))
        return {e.author: e for e in ranked if e.similarity >= self._least}

    @cached_property
    def places(self) -> dict[bytes, int]:
        return {entry.author: place for place, entry in enumerate(self.cached)}

    def _tags(self, salt: int) -> NDArray[np.uint32]:
        if salt != self._salt:
            multiplier = np.uint64(_multiplier(salt))
            tags = (self._words * multiplier >> _DROPPED_BITS).dot(_PLACES)
            self._salted, self._salt = np.asarray(tags, "<u4"), salt
        return self._salted

    def digest(self, salt: int) -> bytes:
        """Sorted, so that the order does not rank the sender's neighbours."""
        tags = self._tags(salt)[: len(self.cached)].copy()
        tags.sort()
        digest = bytearray(tags.data)
        del digest[wire.TAG_BYTES :: 4]
        return bytes(digest)

    def compare(self, digest: bytes, salt: int) -> Difference:
        if not digest:
            return Difference(np.ones(len(self.cached), np.bool_), [])
        mine = self._tags(salt)
        theirs = np.frombuffer(digest, np.uint8).reshape(-1, wire.TAG_BYTES).dot(_BYTE_VALUES)
        nearest = theirs.take(theirs.searchsorted(mine & _AUTHOR_BITS), mode="clip")
        differences = nearest ^ mine
        lacking = differences >= _VERSIONS
        differing = ((differences > 0) ^ lacking).nonzero()[0].tolist()
        versions = [(self._entries[at], int(nearest[at])) for at in differing]
        return Difference(lacking[: len(self.cached)], versions)


def is_version(tag: int, word: bytes, salt: int) -> bool:
    """Whether a tag fits the version whose head begins with this word."""
    salted = int.from_bytes(word, "little") * _multiplier(salt) % 2**64
    return salted >> int(_DROPPED_BITS[1]) == tag % _VERSIONS


def _multiplier(salt: int) -> int:
    return (2 * salt + 1) * _GOLDEN % 2**64
