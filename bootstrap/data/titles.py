"""Reads what is known of the items: their titles, and their ids at IMDb and TMDb."""

import re
from collections.abc import Iterator

from bootstrap.data.columns import ITEM, TITLE, layout_of
from bootstrap.data.ratings import checked_id
from peer.errors import InputError
from peer.imports.tables import Table
from peer.items.described import Described
from peer.limits import MAX_TITLE_LENGTH

_ID = [*(name for name in ITEM if name not in TITLE), "id"]
_ALIASES = {"imdbid": "imdb:tt{:07d}", "tmdbid": "tmdb:{}"}
_OUTSIDE_ID = re.compile(r"(?:tt)?(\d{1,12})(?:\.0)?")  # pandas adds .0 to a column with gaps


def read_titles(titles: Table, links: Table | None = None) -> list[Described]:
    """Outside ids may stand beside the titles, or in a table of their own."""
    linked = {known.item: known.aliases for known in _described(links)} if links else {}
    latest = {known.item: known for known in _described(titles) if known.title}
    return [
        known._replace(aliases=linked.get(item, known.aliases)) for item, known in latest.items()
    ]


def _described(table: Table) -> Iterator[Described]:
    layout = layout_of(table)
    item, title = layout.columns(table.name, item=_ID, title=TITLE)[:2]
    outside = {c: _ALIASES[name] for c, name in enumerate(layout.headings) if name in _ALIASES}
    for line, cells in table.rows():
        if line < layout.head[0].line:
            continue
        try:
            cells = layout.fitted(cells)
            if len(cells[title]) > MAX_TITLE_LENGTH:
                raise ValueError(f"the title is longer than {MAX_TITLE_LENGTH} characters")
            aliases = tuple(_alias(form, cells[c]) for c, form in outside.items() if cells[c])
            yield Described(checked_id(cells[item], "item"), cells[title], aliases)
        except ValueError as error:
            raise InputError(f"{table.name}, line {line}: {error}") from None


def _alias(form: str, cell: str) -> str:
    if not (match := _OUTSIDE_ID.fullmatch(cell)):
        raise ValueError(f"{cell[:40]!r} is not an IMDb or TMDb id")
    return form.format(int(match[1]))
