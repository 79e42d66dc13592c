"""What the owner may ask of a list, whichever method makes it."""

from typing import NamedTuple

from peer.items.described import Described
from peer.items.titles import parse, words


def year_of(known: Described) -> int | None:
    return parse(known.title).year


class Filter(NamedTuple):
    genre: str | None = None
    since: int | None = None  # years, both included
    until: int | None = None

    def admits(self, known: Described) -> bool:
        """An item whose genre or year is asked for, and is not known, is left out."""
        if self.genre and _spelled(self.genre) not in map(_spelled, known.genres):
            return False
        if self.since is None and self.until is None:
            return True
        year = year_of(known)
        too_late = self.until is not None and year is not None and year > self.until
        return year is not None and year >= (self.since or 0) and not too_late


NO_FILTER = Filter()


def _spelled(genre: str) -> str:
    """The same for `Sci-Fi` and `scifi`."""
    return "".join(words(genre))
