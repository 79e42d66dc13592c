"""Finds the genres in a table of titles: a column of names, or MovieLens 100K's flags."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import compress

from bootstrap.data.columns import MISSING, Layout
from peer.limits import MAX_GENRE_LENGTH, MAX_GENRES

Reader = Callable[[list[str]], tuple[str, ...]]  # from a row's cells to its genres

_HEADINGS = ["genres", "genre", "categories", "category"]
_NONE = "(no genres listed)", "unknown"
_FLAGS = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime"),
    *("Documentary", "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery"),
    *("Romance", "Sci-Fi", "Thriller", "War", "Western"),
)
_FLAGGED_WIDTH = 5 + len(_FLAGS)  # the flags follow id, title, two dates and a link


def reader(layout: Layout, title: int) -> Reader:
    if layout.headings:
        column = layout.find(_HEADINGS)
    elif layout.width == _FLAGGED_WIDTH and _ends_in_flags(layout):
        return lambda cells: _named(
            "|".join(compress(_FLAGS, (cell == "1" for cell in cells[-len(_FLAGS) :])))
        )
    else:  # with no header, only `A|B` tells genres from authors or anything else
        column = title + 1 if any("|" in cell for cell in layout.cells(title + 1)) else None
    return lambda cells: () if column is None else _named(cells[column])


def _ends_in_flags(layout: Layout) -> bool:
    return all({"0", "1"}.issuperset(row.cells[-len(_FLAGS) :]) for row in layout.head)


@lru_cache(1 << 12)  # items with the same genres then share one tuple
def _named(cell: str) -> tuple[str, ...]:
    names = (" ".join(name.strip(" []'\"").split()) for name in re.split(r"[|,;]", cell))
    usable = (
        name
        for name in names
        if name.isprintable() and len(name) <= MAX_GENRE_LENGTH
        if name not in _NONE and not MISSING.fullmatch(name)
    )
    return tuple(dict.fromkeys(usable))[:MAX_GENRES]
