"""Finding items' years, genres and creators by key, for many items at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from peer.items.facets import Facets
from peer.items.titles import words
from peer.profile import Flags, Floats, Indices, Keys, locate

COMMON_GENRES = 32


@lru_cache(4096)
def spelled(genre: str) -> str:
    """The same for `Sci-Fi` and `scifi`."""
    return "".join(words(genre)) or genre


class FacetIndex:
    """Facets with their keys sorted, and each genre under one spelling."""

    def __init__(self, facets: Facets) -> None:
        self.years, self.creators = facets.years, facets.creators
        self._places = facets.keys.argsort(kind="stable").astype(np.int32)
        self._keys = facets.keys[self._places]
        spellings = defaultdict(list)
        for name in sorted(facets.genres):
            spellings[spelled(name)].append(name)
        self.names = {genre: names[0] for genre, names in spellings.items()}
        self.genres = {
            genre: np.concatenate([facets.genres[name] for name in names])
            for genre, names in spellings.items()
        }

    def __len__(self) -> int:
        return len(self._keys)

    def locate(self, keys: Keys) -> tuple[Indices, Flags]:
        """The places of those items that are here, and for each item whether it is."""
        places, found = locate(self._keys, keys)
        return self._places[places[found]].astype(np.intp), found

    def having(self, genre: str) -> Flags:
        flags = np.zeros(len(self), np.bool_)
        flags[self.genres.get(spelled(genre), [])] = True
        return flags

    @cached_property
    def genre_counts(self) -> NDArray[np.uint8]:
        """For each item, how many genres it has."""
        counts = np.zeros(len(self), np.uint8)
        for places in self.genres.values():
            counts[places] += 1
        return counts

    @cached_property
    def common(self) -> list[str]:
        return sorted(self.genres, key=lambda genre: -len(self.genres[genre]))[:COMMON_GENRES]

    @cached_property
    def genre_bits(self) -> NDArray[np.uint32]:
        """For each item, a bit for each of the `common` genres."""
        bits = np.zeros(len(self), np.uint32)
        for bit, genre in enumerate(self.common):
            bits[self.genres[genre]] |= np.uint32(1 << bit)
        return bits


def judged(
    indexes: Sequence[FacetIndex],
    keys: Keys,
    judge: Callable[[FacetIndex, Indices], Floats | Flags],
) -> Floats:
    """For each item, what `judge` makes of its place in the index that has it, or else 0."""
    values = np.zeros(len(keys))
    for index in filter(len, indexes):
        places, found = index.locate(keys)
        values[found] = judge(index, places)
    return values


def genre_table(indexes: Sequence[FacetIndex], keys: Keys) -> Flags:
    """The common genres × these items: whether the item has the genre."""
    genres = sorted({genre for index in indexes for genre in index.common})
    table = np.zeros((len(genres), len(keys)), np.bool_)
    for index in indexes:
        places, found = index.locate(keys)
        bits = np.zeros(len(keys), np.uint32)
        bits[found] = index.genre_bits[places]
        for bit, genre in enumerate(index.common):
            table[genres.index(genre)] |= bits & np.uint32(1 << bit) > 0
    return table


def genres_in(indexes: Sequence[FacetIndex]) -> dict[str, int]:
    """Each genre's name, in alphabetical order, with its number of items."""
    counts = {}
    for genre in sorted({genre for index in indexes for genre in index.genres}):
        having = [index for index in indexes if genre in index.genres]
        counts[having[0].names[genre]] = sum(len(index.genres[genre]) for index in having)
    return counts


def years_in(indexes: Sequence[FacetIndex]) -> tuple[int, int] | tuple[None, None]:
    """The first and the last."""
    years = np.concatenate([index.years[index.years > 0] for index in indexes])
    return (int(years.min()), int(years.max())) if len(years) else (None, None)
