"""The genre and the years that the owner may ask of a list, whichever method makes it."""

from typing import NamedTuple

from peer.profile import Flags, Indices
from peer.recommend.facets import FacetIndex

LAST_YEAR = 9999


class Filter(NamedTuple):
    genre: str | None = None
    since: int | None = None  # years, both included
    until: int | None = None

    def admits(self, index: FacetIndex, places: Indices) -> Flags:
        """An item whose genre or year is asked for, and is not known, is left out."""
        years = index.years[places]
        first = self.since or (1 if self.until else 0)
        fitting: Flags = (years >= first) & (years <= (self.until or LAST_YEAR))
        return fitting & index.having(self.genre)[places] if self.genre else fitting


NO_FILTER = Filter()
