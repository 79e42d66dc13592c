"""Reads what is known of the items: titles, authors, genres, and their ids elsewhere."""

import html
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

import click

from bootstrap.data import genres
from bootstrap.data.columns import ITEM, MISSING, TITLE, USER, Layout, layout_of
from bootstrap.data.ratings import checked_id
from peer.errors import InputError
from peer.imports.tables import Table
from peer.items import naming, titles
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.items.isbn import isbn_in
from peer.limits import MAX_TITLE_LENGTH

_ID = [*(name for name in ITEM if name not in TITLE), "id"]
_CREATOR = ["author", "authors", "bookauthor", "authorname", "creator", "artist", "artistname"]
_ALIASES = {"imdbid": "imdb:tt{:07d}", "tmdbid": "tmdb:{}"}
_OUTSIDE_ID = re.compile(r"(?:tt)?(\d{1,12})(?:\.0)?")  # pandas adds .0 to a column with gaps
_IMDB_NUMBER = re.compile(r"\d{7}|[1-9]\d{7}")
_ENTITY = re.compile(r"&#?\w+;")
_CUT_ENTITY = re.compile(r"&(amp|lt|gt|quot|#\d+)$")
_ROWS_PER_BROKEN = 100  # a table may have one broken row in so many


class _Columns(NamedTuple):
    item: int
    title: int
    creator: int | None
    outside: dict[int, str]  # the form of each column's alias
    isbns: list[int]
    genres: genres.Reader

    @classmethod
    def of(cls, layout: Layout, file: str, rated: Set[str]) -> _Columns:
        def fit(name: str) -> int:
            column = layout.find([name])
            cells = [] if column is None else layout.cells(column)
            return sum(cell.removesuffix(".0") in rated for cell in cells)

        # Of two ids, such as a number and an ISBN, the ratings show which is the item's.
        ids = sorted(_ID, key=fit, reverse=True)
        item, title = layout.columns(file, item=ids, title=TITLE)[:2]
        creator = layout.find(_CREATOR)
        named = list(enumerate(layout.headings))
        return cls(
            item,
            title,
            None if creator in (item, title) else creator,
            {column: _ALIASES[name] for column, name in named if name in _ALIASES},
            [column for column, name in named if name.startswith("isbn")],
            genres.reader(layout, title),
        )


def may_be_titles(layout: Layout) -> bool:
    """Whether the header names an id and a title, and no user."""
    return None not in (layout.find(_ID), layout.find(TITLE)) and layout.find(USER) is None


def read_titles(
    table: Table, rated: Set[str], domain: str, links: Table | None = None
) -> list[Described]:
    """Outside ids may stand beside the titles, or in a table of their own."""
    linked = (
        {known.item: known.aliases for known in _described(links, rated, FILMS)} if links else {}
    )
    latest = {known.item: known for known in _described(table, rated, domain) if known.title}
    if not linked and _numbered_by_imdb(latest):
        linked = {item: (f"imdb:tt{item}",) for item in latest}
    return [
        known._replace(aliases=naming.joined(linked.get(item, ()), known.aliases))
        for item, known in latest.items()
    ]


def _described(table: Table, rated: Set[str], domain: str) -> Iterator[Described]:
    """A few rows whose cells have shifted are left out, with a notice. More are an error."""
    layout = layout_of(table)
    columns = _Columns.of(layout, table.name, rated)
    broken: list[int] = []
    for line, cells in table.rows():
        if line < layout.head[0].line:
            continue
        cells = _rejoined(cells) if layout.overflows(cells) else cells
        if layout.overflows(cells) and len(broken) < table.lines // _ROWS_PER_BROKEN:
            broken.append(line)
            continue
        try:
            yield _row(layout.fitted(cells), columns, domain)
        except ValueError as error:
            raise InputError(f"{table.name}, line {line}: {error}") from None
    if broken:
        click.echo(
            f"{table.name}: rows with too many cells give no title "
            f"({len(broken):,}, the first on line {broken[0]}).",
            err=True,
        )


def _row(cells: list[str], columns: _Columns, domain: str) -> Described:
    item, title = checked_id(cells[columns.item], "item"), _text(cells[columns.title])
    if len(title) > MAX_TITLE_LENGTH:
        raise ValueError(f"the title is longer than {MAX_TITLE_LENGTH} characters")
    creator = ""
    if columns.creator is not None and not MISSING.fullmatch(cells[columns.creator]):
        creator = " ".join(_text(cells[columns.creator]).split())[:MAX_TITLE_LENGTH]
    aliases = [_alias(form, cells[c]) for c, form in columns.outside.items() if cells[c]]
    if domain != FILMS:
        aliases += naming.as_alias(item)  # which the domain's prefix will hide
        if title and creator:
            aliases.append(naming.work_alias(title, creator, domain))
        aliases += [f"isbn:{isbn}" for c in columns.isbns if (isbn := isbn_in(cells[c]))]
    return Described(item, title, naming.joined(aliases), columns.genres(cells), creator)


def _text(cell: str) -> str:
    """Tables that were scraped from the web keep its `&amp;`."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell)


def _rejoined(cells: list[str]) -> list[str]:
    """Mends the cells that were cut at the semicolon of such an entity."""
    whole = cells[:1]
    for cell in cells[1:]:
        if _CUT_ENTITY.search(whole[-1]):
            whole[-1] += f"; {cell}"
        else:
            whole.append(cell)
    return whole


def _numbered_by_imdb(known: dict[str, Described]) -> bool:
    """IMDb pads its numbers to seven digits, and titles of films come with their years."""
    if not all(map(_IMDB_NUMBER.fullmatch, known)) or not any(item[0] == "0" for item in known):
        return False
    scattered = max(map(int, known)) > 10 * len(known)  # unlike a table's own padded count
    dated = sum(titles.parse(one.title).year is not None for one in known.values())
    return scattered and 2 * dated > len(known)


def _alias(form: str, cell: str) -> str:
    if not (match := _OUTSIDE_ID.fullmatch(cell)):
        raise ValueError(f"{cell[:40]!r} is not an IMDb or TMDb id")
    return form.format(int(match[1]))
