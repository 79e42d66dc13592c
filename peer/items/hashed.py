"""From the hashes of terms to the places of items: eight bytes a term, however long it is."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Self
from zlib import crc32

import numpy as np

_PLACE_BITS = 32


def pair(term: str, place: int) -> int:
    return crc32(term.encode(errors="surrogatepass")) << _PLACE_BITS | place


class Hashed:
    def __init__(self, packed: memoryview) -> None:
        self.packed = packed
        self._pairs = packed.cast("Q")

    @classmethod
    def of(cls, pairs: array[int]) -> Self:
        return cls(memoryview(np.sort(np.asarray(pairs)).tobytes()))

    def candidates(self, term: str) -> Sequence[int]:
        """The places that have the term, in order, and now and then one that has another."""
        least = pair(term, 0)
        first = bisect_left(self._pairs, least)
        end = bisect_right(self._pairs, least + (1 << _PLACE_BITS) - 1, first)
        return list(dict.fromkeys(found - least for found in self._pairs[first:end]))
