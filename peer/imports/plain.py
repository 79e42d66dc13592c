"""A table of items and ratings that the owner made: ids or titles, with a header or without."""

import re
from collections.abc import Container

from peer import limits
from peer.errors import InputError
from peer.imports.sheet import Reading, Record, Sheet, film_ids, item_in, mark_of, year_in
from peer.imports.tables import Row, is_number, number
from peer.items import naming, titles
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.ratings.marks import Mark

ID_COLUMNS = ("item", "itemid", "movieid", "filmid", "id")
TITLE_COLUMNS = ("title", "name", "film", "movie", "book", "movietitle", "filmtitle")
IMDB_COLUMNS = ("imdb", "imdbid")
TMDB_COLUMNS = ("tmdb", "tmdbid")
ITEM_COLUMNS = ID_COLUMNS + TITLE_COLUMNS + IMDB_COLUMNS + TMDB_COLUMNS
RATING_COLUMNS = ("rating", "myrating", "yourrating", "value", "stars", "score")
_IMDB_ID = re.compile(r"tt\d{5,}", re.IGNORECASE)


def headerless(name: str, rows: list[Row]) -> Sheet | None:
    """Rows of item and rating, or of title, year and rating, below any title of the table."""
    start = next((at for at, row in enumerate(rows) if any(map(is_number, row.cells[1:]))), None)
    if start is None:
        return None
    width = max(at for at, cell in enumerate(rows[start].cells, 1) if cell)
    # An earlier row of the same shape may be an item with a bad rating, which must be reported.
    above = [row for row in rows[:start] if len(row.cells) == width]
    rows = rows[start:]
    if width == 2:
        return Sheet.of(name, ["item", "rating"], above + rows)
    years = [cell for row in rows for cell in row.cells[1:2] if cell]
    if width == 3 and all(re.fullmatch(r"(18|19|20)\d\d", year) for year in years):
        return Sheet.of(name, ["title", "year", "rating"], above + rows)
    return None


def plain(
    sheet: Sheet, catalog: Catalog, marked: Container[str], scale: tuple[float, float] | None
) -> Reading:
    if len({record.get("user", "userid") for record in sheet.records}) > 1:
        raise InputError(f"{sheet.name} holds several users' ratings: keep only your own rows")
    cells = [item_in(record.get(*ID_COLUMNS)) for record in sheet.records]
    # Among titles, `300` and `1917` are titles too.
    titled = 2 * sum(not c.isdecimal() and _is_title(c, catalog, marked) for c in cells) > len(
        cells
    )
    low, high = scale or (limits.MIN_RATING, limits.MAX_RATING)

    def read(record: Record) -> Mark:
        if not (rating := record.get(*RATING_COLUMNS)):
            raise ValueError("it is not rated")
        value = number(rating)
        if scale:
            span = limits.MAX_RATING - limits.MIN_RATING
            value = round(limits.MIN_RATING + (value - low) / (high - low) * span, 6)
        return mark_of(_described(record, catalog, marked, titled), value)

    reading = Reading("table")
    for record in sheet.records:
        rating = record.get(*RATING_COLUMNS)
        if is_number(rating) and not low <= number(rating) <= high:
            advice = "widen --scale" if scale else "give --scale as MIN:MAX, such as 1:10"
            raise sheet.error(
                record.line, f"{rating} is not between {low:g} and {high:g}: {advice}"
            )
        reading.add(record.line, record.get(*TITLE_COLUMNS, *ITEM_COLUMNS), read, record)
    return reading


def _described(record: Record, catalog: Catalog, marked: Container[str], titled: bool) -> Described:
    cell, title = item_in(record.get(*ID_COLUMNS)), record.get(*TITLE_COLUMNS)
    ids = film_ids(record.get(*IMDB_COLUMNS), record.get(*TMDB_COLUMNS))
    year = year_in(record.get("year"))
    if _IMDB_ID.fullmatch(cell) and cell not in catalog:
        cell, ids = "", ids + film_ids(cell)
    elif cell.startswith(naming.KINDS) and cell not in catalog:
        cell, ids = "", [cell, *ids]
    elif not title and (_is_title(cell, catalog, marked) or (titled and cell.isdecimal())):
        cell, title = "", cell
    title = titles.dated(title, year) if title else ""
    if not cell:
        return naming.describe(title, ids)
    known = Described(cell, title, tuple(ids))
    # An id beside a title may be another catalog's, or a row number: it counts if they agree.
    if cell in catalog and naming.same_meaning(known, catalog[cell]):
        return Described(cell)
    if (title or ids) and cell.isdecimal() and len(catalog):
        return naming.describe(title, ids)
    return known._replace(aliases=naming.aliases_of(known))


def _is_title(cell: str, catalog: Catalog, marked: Container[str]) -> bool:
    """One word that names no title in the catalog is taken for an id."""
    if cell in catalog or cell in marked or cell.isdecimal() or not cell:
        return False
    return " " in cell or bool(catalog.look_up(Described("", cell)).items)
