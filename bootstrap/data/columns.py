"""Where a table's rows start, and which column holds what."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, islice
from statistics import mode
from typing import NamedTuple

from peer.errors import InputError
from peer.imports.tables import Row, Table, heading, is_number

Names = Sequence[str]  # what a column may be called, the surest first


def _ids(nouns: str) -> list[str]:
    endings = "id", "ids", "idx", "", "s", "name"
    return [noun + ending for ending in endings for noun in nouns.split()]


USER = [*_ids("user customer reviewer member visitor person rater reader"), "uid"]
_NOUNS = "item movie film product book track song album artist game anime business article"
_THING = _ids(_NOUNS)
TITLE = [
    "title",
    *(noun + "title" for noun in _NOUNS.split()),
    "name",
    *(noun + "name" for noun in _NOUNS.split()),
]
ITEM = [*_THING, "iid", "asin", "isbn", "sku", "title"]
VALUE = [
    *("rating", "ratings", "userrating", "bookrating", "stars", "score", "overall", "value"),
    *("weight", "count", "counts", "plays", "playcount"),
]
DATE = ["date", "timestamp", "datetime"]
_KNOWN = {*USER, *ITEM, *TITLE, *VALUE}
_HEAD_ROWS = 50
MISSING = re.compile(r"|NaN|NULL|n/a|#?N/A|#(DIV/0|REF|VALUE)!")  # how tools write an empty cell


class Layout(NamedTuple):
    headings: list[str]  # empty if there is no header
    head: list[Row]  # the first rows of data
    width: int

    def find(self, names: Names) -> int | None:
        return next((self.headings.index(name) for name in names if name in self.headings), None)

    def cells(self, column: int) -> list[str]:
        """What the first rows hold in a column, where they hold anything."""
        return [cell for row in self.head for cell in row.cells[column : column + 1] if cell]

    def numeric(self, column: int) -> bool:
        """Whether the column holds mostly numbers: one bad row must not change its meaning."""
        cells = self.cells(column)
        return 2 * sum(map(is_number, cells)) > len(cells)

    def columns(self, file: str, **wanted: Names) -> list[int]:
        """The wanted columns, by name or else in order, and then the others that are in use."""
        found = [self.find(names) for names in wanted.values()]
        if self.headings:  # a nameless column is the row number that pandas writes
            used = [column for column, name in enumerate(self.headings) if name]
        else:
            filled = [column for column in range(self.width) if self.cells(column)]
            used = list(range(filled[0], filled[-1] + 1)) if filled else []
        spare = [column for column in used if column not in found]
        standing_in = [self.headings[c] for c in spare[: found.count(None)] if self.headings]
        if found.count(None) > len(spare) or not set(DATE).isdisjoint(standing_in):
            raise InputError(f"{file} needs the columns {' and '.join(wanted)}")
        return [spare.pop(0) if column is None else column for column in found] + spare

    def overflows(self, cells: list[str]) -> bool:
        """A cell too many means that others may have shifted."""
        return bool("".join(cells[self.width :]).strip())

    def fitted(self, cells: list[str]) -> list[str]:
        """The row at the table's width."""
        if self.overflows(cells):
            raise ValueError(
                f"{len(cells)} cells where {self.width} are expected: "
                "put quotes around a cell that holds the separator"
            )
        return cells[: self.width] + [""] * (self.width - len(cells))


def layout_of(table: Table) -> Layout:
    rows = list(islice(table.rows(), _HEAD_ROWS))
    width = len(rows[-1].cells) if rows else 0
    start = _header(rows)
    if start is None:
        rows = list(dropwhile(lambda row: _is_title(row, table.separator, width), rows))
        start = 0 if rows and _is_header(rows[0], Layout([], rows[1:], width)) else None
    head = rows if start is None else rows[start + 1 :]
    if not head:
        raise InputError(f"{table.name} has no rows of two or more columns")
    if start is None:
        return Layout([], head, mode(len(row.cells) for row in head))
    header = rows[start]
    headings = [heading(cell) for cell in header.cells]
    for name, count in Counter(headings).items():
        if count > 1 and name in _KNOWN:
            raise InputError(f"{table.name}, line {header.line}: two columns are called {name!r}")
    return Layout(headings, head, len(headings))


def _header(rows: list[Row]) -> int | None:
    """The first row that names two columns, unless data stands above it."""
    for place, row in enumerate(rows):
        if sum(map(is_number, row.cells)) > 1:
            break
        if len(_KNOWN.intersection(map(heading, row.cells))) > 1:
            return place
    return None


def _is_title(row: Row, separator: str, width: int) -> bool:
    """Words in one cell or, where spaces cut them up, in another number than the table has."""
    filled = [cell for cell in row.cells if cell]
    alone = len(filled) == 1 or (separator == " " and len(row.cells) != width)
    return alone and not any(map(is_number, filled))


def _is_header(row: Row, below: Layout) -> bool:
    """Words that name a column, or stand above numeric ids. Above a rating, one may be a slip."""
    if any(map(is_number, row.cells)):
        return False
    return below.numeric(0) or below.numeric(1) or not _KNOWN.isdisjoint(map(heading, row.cells))
