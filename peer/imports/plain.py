"""A table of items and ratings that the owner made: ids or titles, with a header or without."""

import re
from collections.abc import Sequence

from peer.errors import InputError
from peer.imports import columns, dates, kinds
from peer.imports.layout import Entry, Layout, described
from peer.imports.reading import Options, UnreadError
from peer.imports.sheet import Record, Sheet, alias, imdb_alias, isbn_alias, item_in, year_in
from peer.imports.tables import Row, is_number
from peer.items import domains, naming, titles
from peer.items.described import Described
from peer.ratings.owner import Owner

FORMAT = "table"
_IMDB_ID = re.compile(r"tt\d{5,}", re.IGNORECASE)
_YEAR = re.compile(r"(18|19|20)\d\d")
_NO_RATING = re.compile(r"\W*|n/?a|none|null|.*\d.*", re.IGNORECASE)  # a bad one, and no heading


def headerless(rows: Sequence[Row]) -> tuple[list[str], int] | None:
    """The header that rows of item and rating, or of title, year and rating, would have.

    Also the row at which they start, below any title of the table.
    """
    start = next((at for at, row in enumerate(rows) if any(map(is_number, row.cells[1:]))), None)
    if start is None:
        return None
    width = max(at for at, cell in enumerate(rows[start].cells, 1) if cell)
    while start and len(rows[start - 1].cells) >= width and rows[start - 1].cells[width - 1]:
        start -= 1
        if not _NO_RATING.fullmatch(rows[start].cells[width - 1]):
            return None  # the table has a header, with other names
    firsts = [row.cells[0] for row in rows[start:]]
    if all(not cell.isdecimal() and any(dates.meanings(cell)) for cell in firsts):
        return None  # days and amounts
    years = [cell for row in rows[start:] for cell in row.cells[1:2] if cell]
    if width == 3 and all(map(_YEAR.fullmatch, years)):
        return ["title", "year", "rating"], start
    return (["item", "rating"], start) if width == 2 else None


def layout_of(sheet: Sheet, options: Options, owner: Owner, choice: columns.Roles) -> Layout:
    if not sheet.records:
        raise UnreadError(f"{sheet.name} has a header and no rows")
    if len({record.get("user", "userid") for record in sheet.records}) > 1:
        raise InputError(f"{sheet.name} holds several users' ratings: keep only your own rows")
    table = _Table(sheet, options, owner, columns.roles_in(sheet, choice))
    return Layout(FORMAT, (), table.entry, takes_scale=True, describe=table.describe)


class _Table:
    def __init__(self, sheet: Sheet, options: Options, owner: Owner, roles: columns.Roles) -> None:
        self._options = options
        self._owner = owner
        self._roles = roles
        self._domain = options.domain or _domain(roles, sheet.columns)
        cells = [item_in(self._cell(record, "item")) for record in sheet.records]
        worded = sum(self._is_title(cell, self._domain) for cell in cells)
        self._titled = 2 * worded > len(cells)  # among titles, `300` and `1917` are titles too

    def _cell(self, record: Record, role: str) -> str:
        return record.get(self._roles[role]) if role in self._roles else ""

    def entry(self, record: Record) -> Entry:
        cells = {role: record.get(column) for role, column in self._roles.items()}
        title, creator = cells.get("title", ""), cells.get("author") or cells.get("artist", "")
        if "title" not in cells and "item" not in cells and cells.get("artist"):
            title, creator = cells["artist"], ""
        return Entry(
            title,
            year=cells.get("year", ""),
            rating=cells.get("rating", ""),
            date=cells.get("date", ""),
            domain=self._domain_in(cells.get("domain", "")),
            aliases=(
                imdb_alias(cells.get("imdb", "")),
                alias("tmdb", cells.get("tmdb", "")),
                isbn_alias(cells.get("isbn", "")),
            ),
            creator=creator,
            genres=cells.get("genres", ""),
            unrated=self._options.unrated,
            item=item_in(cells.get("item", "")),
        )

    def _domain_in(self, cell: str) -> str:
        if cell and self._roles["domain"] == "domain":
            try:
                return kinds.domain_of(cell) or domains.checked(cell.lower())
            except InputError as error:
                raise ValueError(error) from None
        return (kinds.domain_of(cell) if cell else None) or self._domain

    def describe(self, entry: Entry) -> Described:
        """An `item` is a catalog's id, an outside id or a title."""
        catalog = self._owner.shelf(entry.domain).catalog
        cell, item = entry.item, _id_in(entry.item, entry.domain)
        if not cell:
            return described(entry)
        if item not in catalog and (_IMDB_ID.fullmatch(cell) or cell.startswith(naming.KINDS)):
            return described(entry._replace(aliases=(imdb_alias(cell) or cell, *entry.aliases)))
        is_title = self._is_title(cell, entry.domain) or (self._titled and cell.isdecimal())
        if not entry.title and is_title:
            return described(entry._replace(title=cell))
        title = titles.dated(entry.title, year_in(entry.year)) if entry.title else ""
        known = Described(item, title, tuple(filter(None, entry.aliases)))
        # An id beside a title may be another catalog's, or a row number: it counts if they agree.
        if item in catalog and naming.same_meaning(known, catalog[item]):
            return Described(item)
        if not title and not known.aliases:
            return known._replace(aliases=naming.aliases_of(known))
        if cell.isdecimal() and len(catalog):
            return described(entry)
        return described(entry)._replace(item=item)

    def _is_title(self, cell: str, domain: str) -> bool:
        """One word that names no title in the catalog is taken for an id."""
        catalog, marked = self._owner.shelf(domain).catalog, self._owner.marks
        item = _id_in(cell, domain)
        if item in catalog or item in marked or cell.isdecimal() or not cell:
            return False
        return " " in cell or bool(catalog.look_up(Described("", cell)).items)


def _id_in(cell: str, domain: str) -> str:
    prefix = domains.prefix(domain)
    return prefix + cell.removeprefix(prefix)


def _domain(roles: columns.Roles, names: Sequence[str]) -> str:
    """What the names of a table's columns say that it holds."""
    if roles.get("title") in columns.TITLED:
        return columns.TITLED[roles["title"]]
    if "imdb" in roles or "tmdb" in roles or "director" in names:
        return domains.FILMS
    if "author" in roles or "isbn" in roles:
        return domains.BOOKS
    if "artist" not in roles:
        return domains.FILMS
    if "title" not in roles and "item" not in roles:
        return "music"
    return "songs" if "album" in names else "albums"
