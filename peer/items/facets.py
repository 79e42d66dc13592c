"""A catalog's years, genres and creators as columns, so that all its items are judged at once."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from peer.items import titles
from peer.items.described import Described
from peer.profile import Keys, key_of, keys_of, locate

PackedFacets = tuple[bytes, bytes, dict[str, bytes], bytes]


def creator_code(creator: str) -> int:
    """0 for none."""
    return crc32(creator.casefold().encode())


class Facets(NamedTuple):
    keys: Keys
    years: NDArray[np.int16]  # 0 where it is not known
    genres: Mapping[str, NDArray[np.int32]]  # the places of each one's items
    creators: NDArray[np.uint32]

    @classmethod
    def of(cls, items: Iterable[Described], domain: str) -> Self:
        keys, years, creators = array("q"), array("h"), array("I")
        genres: dict[str, array[int]] = defaultdict(lambda: array("i"))
        for place, known in enumerate(items):
            keys.append(key_of(known.item, domain))
            years.append(titles.year_in(known.title) or 0)
            creators.append(creator_code(known.creator))
            for genre in known.genres:
                genres[genre].append(place)
        places = {genre: np.array(listed) for genre, listed in genres.items()}
        return cls(np.array(keys, np.int64), np.array(years), places, np.array(creators))

    def changed(self, gone: Sequence[Described], new: Sequence[Described], domain: str) -> Facets:
        """A copy without some items, and with some others."""
        kept = ~locate(np.sort(keys_of((known.item for known in gone), domain)), self.keys)[1]
        moved, added = kept.cumsum(dtype=np.int32) - 1, Facets.of(new, domain)
        genres = {genre: moved[places[kept[places]]] for genre, places in self.genres.items()}
        first = int(kept.sum())
        for genre, places in added.genres.items():
            genres[genre] = np.append(genres.get(genre, places[:0]), places + first)
        return Facets(
            np.append(self.keys[kept], added.keys),
            np.append(self.years[kept], added.years),
            {genre: places for genre, places in genres.items() if len(places)},
            np.append(self.creators[kept], added.creators),
        )

    @classmethod
    def unpack(cls, packed: PackedFacets) -> Self:
        keys, years, genres, creators = packed
        places = {genre: np.frombuffer(listed, np.int32) for genre, listed in genres.items()}
        codes = np.frombuffer(creators, np.uint32)
        return cls(np.frombuffer(keys, np.int64), np.frombuffer(years, np.int16), places, codes)

    def pack(self) -> PackedFacets:
        places = {genre: listed.tobytes() for genre, listed in self.genres.items()}
        return self.keys.tobytes(), self.years.tobytes(), places, self.creators.tobytes()
