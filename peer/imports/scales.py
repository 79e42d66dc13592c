"""A file's ratings as stars."""

from collections.abc import Sequence

from peer import limits
from peer.errors import InputError
from peer.imports.layout import Layout
from peer.imports.sheet import Sheet
from peer.imports.tables import is_number, number

_TYPOS = 20  # up to one rating in this many that is off the scale is a typo, and no other scale
_FEW = 5  # among fewer ratings, an 8 may as well be out of 10


class Scale:
    """A site's own, which is divided down to stars, or the owner's, which is stretched to fit."""

    def __init__(self, layout: Layout, given: tuple[float, float] | None, name: str) -> None:
        self._is_given = bool(given and layout.takes_scale)
        if given and self._is_given:
            self.low, self.high = given
        elif layout.out_of:
            self.low, self.high = layout.out_of / 10, layout.out_of
        else:
            raise InputError(
                f"{name} is from a site where each member picks a scale:"
                " give yours as --scale MIN:MAX, such as 0:100"
            )

    def stars(self, cell: str) -> float:
        value = number(cell)
        if not self.low <= value <= self.high:
            raise ValueError(f"the rating {cell} is not between {self.low:g} and {self.high:g}")
        share = (value - self.low) / (self.high - self.low)
        return round(limits.MIN_RATING + share * (limits.MAX_RATING - limits.MIN_RATING), 6)

    def check(self, sheet: Sheet, cells: Sequence[tuple[int, str]]) -> None:
        """Where the scale is the owner's word, one rating beyond it puts the others in doubt."""
        ratings = [(line, cell) for line, cell in cells if is_number(cell)]
        beyond = [pair for pair in ratings if not self.low <= number(pair[1]) <= self.high]
        if not beyond:
            return
        line, cell = beyond[0]
        ends, others = f"between {self.low:g} and {self.high:g}", len(ratings) - len(beyond)
        alone = len(beyond) == 1 and others > 0
        stands_out = others >= _FEW or number(cell) > 2 * self.high
        if (alone and stands_out) or len(beyond) * _TYPOS <= len(ratings):
            more = f", and {len(beyond) - 1} more like it" if len(beyond) > 1 else ""
            fault = f"{cell} looks like a typo, as the other ratings are {ends}: correct it{more}"
            raise sheet.error(line, fault)
        advice = "widen --scale" if self._is_given else "give --scale as MIN:MAX, such as 1:10"
        if alone:
            advice = f"correct it if it is a typo, or else {advice}"
        raise sheet.error(line, f"{cell} is not {ends}: {advice}")
