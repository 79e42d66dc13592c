"""What every format's reader starts from, and what it hands back."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import msgspec

from peer import limits
from peer.errors import InputError
from peer.imports.report import Skipped
from peer.imports.tables import Row, heading, number
from peer.items.described import Described
from peer.ratings.interest import Visit
from peer.ratings.marks import Mark
from peer.ratings.owner import Preferences

T = TypeVar("T")


class Record(NamedTuple):
    line: int
    cells: dict[str, str]  # by heading

    def get(self, *columns: str) -> str:
        """The first of these cells that holds something."""
        for column in columns:
            if cell := self.cells.get(column):
                return cell
        return ""


class Sheet(NamedTuple):
    name: str
    columns: list[str]
    records: list[Record]

    @classmethod
    def of(cls, name: str, header: Sequence[str], rows: Iterable[Row]) -> "Sheet":
        columns = [heading(cell) for cell in header]
        sheet = cls(name, columns, [])
        for line, cells in rows:
            if any(cells[len(columns) :]):
                raise sheet.error(line, "too many cells: put quotes round one that holds a comma")
            if heading(cells[0]) != columns[0] or list(map(heading, cells)) != columns:
                sheet.records.append(Record(line, dict(zip(columns, cells, strict=False))))
        return sheet

    def error(self, line: int, fault: object) -> InputError:
        return InputError(f"{self.name}, line {line}: {fault}")


@dataclass
class Reading:
    """A file's content. Of two marks for one item, the later wins."""

    format: str
    marks: list[Mark] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    visited: dict[str, Described] = field(default_factory=dict)  # what the visits' ids meant
    preferences: Preferences = field(default_factory=Preferences)

    def add(self, line: int, title: str, read: Callable[[T], Mark], row: T) -> None:
        """Take a row's mark, or note why it has none."""
        try:
            self.marks.append(read(row))
        except (ValueError, InputError) as error:
            shown = limits.MAX_TITLE_LENGTH
            self.skipped.append(Skipped(line, title[:shown], str(error)[:shown]))


def mark_of(known: Described, value: float | None) -> Mark:
    """A row with no rating says that the item was seen."""
    if len(known.item) > limits.MAX_ITEM_LENGTH or not known.item.isprintable():
        raise ValueError(f"an id must be at most {limits.MAX_ITEM_LENGTH} printable characters")
    state = "seen" if value is None else "rated"
    fields = known._asdict() | {"value": value, "state": state}
    return msgspec.convert(fields, Mark)


def stars(cell: str, out_of: int) -> float | None:
    """A rating on a site's own scale, if the cell has one."""
    if not cell:
        return None
    value = number(cell) * limits.MAX_RATING / out_of
    if not limits.MIN_RATING <= value <= limits.MAX_RATING:
        raise ValueError(f"the rating {cell} is not between {out_of / 10:g} and {out_of}")
    return value


def whole(cell: str) -> str:
    """A whole number without the zeros that a spreadsheet adds or drops; else nothing."""
    digits, _, fraction = cell.replace(",", ".").partition(".")
    return digits.lstrip("0") if digits.isdecimal() and not fraction.strip("0") else ""


def item_in(cell: str) -> str:
    """An id without the `.0` that a column of numbers may have gained."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def year_in(cell: str) -> str:
    year = whole(cell.replace(",", "") if len(cell) == 5 else cell)  # 1,999
    if cell and len(year) != 4:
        raise ValueError(f"{cell!r} is not a year")
    return year


def film_ids(imdb: str = "", tmdb: str = "") -> list[str]:
    """Aliases from ids as sites write them: IMDb's may lack its `tt` and its leading zeros."""
    imdb, tmdb = whole(imdb.lower().removeprefix("tt")), whole(tmdb)
    return [f"imdb:tt{imdb:0>7}"] * bool(imdb) + [f"tmdb:{tmdb}"] * bool(tmdb)
