"""Where a table's rows start, and which column holds what."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from peer.errors import InputError
from peer.ratings.tables import Row, Table, heading, is_number

Names = Sequence[str]  # what a column may be called, the surest first


def _ids(nouns: str) -> list[str]:
    endings = "id", "ids", "idx", "", "s", "name"
    return [noun + ending for ending in endings for noun in nouns.split()]


USER = [*_ids("user customer reviewer member visitor person rater reader"), "uid"]
_THING = _ids("item movie film product book track song artist game anime business article")
TITLE = ["title", "movietitle", "booktitle", "name", *(n for n in _THING if n.endswith("name"))]
ITEM = [*_THING, "iid", "asin", "isbn", "sku", "title"]
VALUE = [
    *("rating", "ratings", "userrating", "bookrating", "stars", "score", "overall", "value"),
    *("weight", "count", "counts", "plays", "playcount"),
]
_KNOWN = {*USER, *ITEM, *TITLE, *VALUE}
_HEAD_ROWS = 50


class Layout(NamedTuple):
    headings: list[str]  # empty if there is no header
    head: list[Row]  # the first rows of data
    width: int

    def find(self, names: Names) -> int | None:
        return next((self.headings.index(name) for name in names if name in self.headings), None)

    def numeric(self, column: int) -> bool:
        """Whether the column holds mostly numbers: one bad row must not change its meaning."""
        cells = _column(self.head, column)
        return 2 * sum(map(is_number, cells)) > len(cells)

    def columns(self, file: str, **wanted: Names) -> list[int]:
        """The wanted columns, by name or else in order, and then the others that are in use."""
        found = [self.find(names) for names in wanted.values()]
        # A nameless column under a header is the row number that pandas writes.
        spare = [
            column
            for column in range(self.width)
            if column not in found
            and (self.headings[column] if self.headings else _column(self.head, column))
        ]
        if found.count(None) > len(spare):
            raise InputError(f"{file} needs the columns {' and '.join(wanted)}")
        return [spare.pop(0) if column is None else column for column in found] + spare

    def fitted(self, cells: list[str]) -> list[str]:
        """The row at the table's width. A cell too many means that others may have shifted."""
        if "".join(cells[self.width :]).strip():
            raise ValueError(
                f"{len(cells)} cells where {self.width} are expected: "
                "put quotes around a cell that holds the separator"
            )
        return cells[: self.width] + [""] * (self.width - len(cells))


def layout_of(table: Table) -> Layout:
    rows = list(islice(table.rows(), _HEAD_ROWS))
    start = _header(rows)
    if start is None:
        rows = _without_titles(rows)
        start = 0 if rows and _is_header(rows[0], Layout([], rows[1:], 0)) else None
    head = rows if start is None else rows[start + 1 :]
    if not head:
        raise InputError(f"{table.name} has no rows of two or more columns")
    if start is None:
        return Layout([], head, Counter(len(row.cells) for row in head).most_common(1)[0][0])
    header = rows[start]
    headings = [heading(cell) for cell in header.cells]
    for name, count in Counter(headings).items():
        if count > 1 and name in _KNOWN:
            raise InputError(f"{table.name}, line {header.line}: two columns are called {name!r}")
    return Layout(headings, head, len(headings))


def _column(rows: list[Row], column: int) -> list[str]:
    return [cell for row in rows for cell in row.cells[column : column + 1] if cell]


def _header(rows: list[Row]) -> int | None:
    """The first row that names two columns, unless data stands above it."""
    for place, row in enumerate(rows):
        if sum(map(is_number, row.cells)) > 1:
            break
        if len(_KNOWN.intersection(map(heading, row.cells))) > 1:
            return place
    return None


def _without_titles(rows: list[Row]) -> list[Row]:
    """The rows from the first that holds a number or is as full as most."""
    filled = [sum(map(bool, row.cells)) for row in rows]
    usual = Counter(count for count in filled if count > 1).most_common(1)
    for place, row in enumerate(rows if usual else []):
        if filled[place] == usual[0][0] or any(map(is_number, row.cells)):
            return rows[place:]
    return []


def _is_header(row: Row, below: Layout) -> bool:
    """Words alone, which either name a column or stand above numbers."""
    return not any(map(is_number, row.cells)) and any(
        heading(cell) in _KNOWN or below.numeric(column) for column, cell in enumerate(row.cells)
    )
