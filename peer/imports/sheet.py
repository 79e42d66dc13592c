"""A file as rows with named cells, whether it was a table, JSON or a feed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from peer.errors import InputError
from peer.imports.tables import Row, heading
from peer.items.isbn import isbn_in

_GROUPED = re.compile(r"[1-9]\d{0,2}(?!\.000$)([,.\s]\d{3})+")  # 50.000 is taken for 50


class Record:
    """A row. Its cells are named by `tables.heading`: `Your Rating` is `yourrating`."""

    def __init__(self, line: int, cells: Mapping[str, str]) -> None:
        self.line = line
        self.cells = cells

    def get(self, *columns: str) -> str:
        """The first of these cells that holds something."""
        for column in columns:
            if cell := self.cells.get(column):
                return cell
        return ""


class Sheet:
    """Read it once through `stream`, which suits a long history, or keep it as `records`."""

    def __init__(self, name: str, header: Sequence[str], stream: Iterable[Record]) -> None:
        self.name = name
        self.header = header  # as written
        self.columns = [heading(cell) for cell in header]
        self.stream = stream

    @classmethod
    def of(cls, name: str, header: Sequence[str], rows: Iterable[Row]) -> Sheet:
        sheet = cls(name, header, ())
        sheet.stream = sheet._named(rows)
        return sheet

    def _named(self, rows: Iterable[Row]) -> Iterator[Record]:
        columns = self.columns
        for line, cells in rows:
            if any(cells[len(columns) :]):
                raise self.error(line, "too many cells: put quotes round one that holds a comma")
            is_header = heading(cells[0]) == columns[0] and list(map(heading, cells)) == columns
            if not is_header:  # files that were pasted together repeat it
                yield Record(line, dict(zip(columns, cells, strict=False)))

    @cached_property
    def records(self) -> list[Record]:
        self.stream = records = list(self.stream)
        return records

    def error(self, line: int, fault: object) -> InputError:
        return InputError(f"{self.name}, line {line}: {fault}")


def item_in(cell: str) -> str:
    """An id without the `.0`, or the marks between thousands, that a spreadsheet gave it."""
    if _GROUPED.fullmatch(cell):
        return re.sub(r"\D", "", cell)
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def whole(cell: str) -> str:
    """The digits of a whole number, however it was formatted; else nothing."""
    digits = unicodedata.normalize("NFKC", cell)
    if digits and not digits.isdecimal():
        digits = item_in(digits)
    return digits.lstrip("0") if digits.isdecimal() else ""


def year_in(cell: str) -> str:
    """A year, or the first of a series' years."""
    year = "2000" if cell == "2.000" else whole(re.sub(r"(?<=\d{4}) ?[-–] ?(\d{4})?$", "", cell))
    if cell and len(year) != 4:
        raise ValueError(f"{cell!r} is not a year")
    return year


def year_of(date: str) -> str:
    """The year of a date, if it is written in full."""
    found = re.search(r"(?<!\d)(18|19|20)\d\d(?!\d)", whole(date) or date)
    return found[0] if found else ""


def alias(site: str, number: str) -> str:
    """From a site's number for an item, if the cell has one."""
    digits = whole(number)
    return f"{site}:{digits}" if digits else ""


def imdb_alias(cell: str) -> str:
    """Sites and spreadsheets drop the `tt` and the leading zeros."""
    digits = whole(cell.lower().removeprefix("tt"))
    return f"imdb:tt{digits:0>7}" if digits else ""


def isbn_alias(cell: str) -> str:
    isbn = isbn_in(item_in(cell))
    return f"isbn:{isbn}" if isbn else ""
