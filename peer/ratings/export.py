"""Everything that the owner entered, as one CSV that `swarmix import` restores."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import quote, unquote

from peer.items.described import Described
from peer.ratings.interest import Visit
from peer.ratings.marks import Mark
from peer.ratings.owner import Entered

VISIT, PREFERENCE = "visit", "preference"  # in the state column
_FIRST_COLUMNS = ("item", "title", "state", "rating", "private", "aliases", "candidates", "settled")
_NEWER_COLUMNS = ("domain", "date", "place", "changed", "former", "genres", "creator")
_VISIT_COLUMNS = ("time", "seconds", "size", "favorite", "links_followed", "links_offered")
# Every row ends with the number of rows, so that a file that was cut anywhere is known by it.
ROWS = "rows"
_COLUMNS = (*_FIRST_COLUMNS, *_NEWER_COLUMNS, *_VISIT_COLUMNS, "count", "first", ROWS)

# What a reader would trim or trip over, and a formula where a spreadsheet might split at `;`.
_FRAGILE = re.compile(r'[\x00-\x1f\ufeff]|^\s|\s\Z|%(?=[0-9A-Fa-f]{2})|(?<=") |;(?=\s*"*[=+@-])')
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def export(entered: Entered) -> bytes:
    visited = {known.item: known for known in entered.visited}
    rows = [
        *(_preference_row(name, value) for name, value in entered.preferences.chosen.items()),
        *map(_mark_row, entered.marks),
        *(_visit_row(v, visited.get(v.item) or Described(v.item)) for v in entered.visits),
    ] or [_preference_row("share", "all")]  # a header alone would look like a file that was cut
    out = io.StringIO()
    writer = csv.DictWriter(out, _COLUMNS)
    writer.writeheader()
    writer.writerows(row | {ROWS: count_cell(len(rows))} for row in rows)
    return out.getvalue().encode()


def count_cell(rows: int) -> str:
    """With words after the number, since 13 cut short would be a whole 1."""
    return f"{rows} in all"


def _preference_row(name: str, value: object) -> dict[str, object]:
    cell = " ".join(value) if isinstance(value, tuple) else value
    return {"item": name, "title": cell, "state": PREFERENCE}


def _mark_row(mark: Mark) -> dict[str, object]:
    return _naming(mark.described, mark.domain) | {
        "state": mark.state,
        "rating": mark.value,
        "private": mark.private or "",
        "candidates": _list_cell(mark.candidates),
        "settled": mark.settled or "",
        "date": mark.date,
        "place": mark.place or "",
        "changed": mark.changed,
        "former": " ".join(f"{value}*" for value in mark.former),  # so that none looks like a date
    }


def _visit_row(visit: Visit, known: Described) -> dict[str, object]:
    row = _naming(known, visit.domain) | {name: getattr(visit, name) for name in _VISIT_COLUMNS}
    first = None if visit.first is None else _time_cell(visit.first)
    return row | {
        "state": VISIT,
        "time": _time_cell(visit.timestamp),
        "count": visit.count,
        "first": first,
    }


def _time_cell(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat()


def _naming(known: Described, domain: str) -> dict[str, object]:
    return {
        "item": _text_cell(known.item),
        "title": _text_cell(known.title),
        "aliases": _list_cell(known.aliases),
        "domain": domain,
        "genres": _list_cell(known.genres),
        "creator": _text_cell(known.creator),
    }


def _escaped(text: str) -> str:
    return _FRAGILE.sub(lambda found: quote(found[0]), text)


def _inert(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def _text_cell(text: str) -> str:
    return _inert(_escaped(text))


def _list_cell(texts: Iterable[str]) -> str:
    return _inert(" ".join(_escaped(text).replace(" ", "%20") for text in texts))


def read_text(cell: str) -> str:
    return unquote(cell.removeprefix("'"))


def read_list(cell: str) -> tuple[str, ...]:
    return tuple(unquote(text) for text in cell.removeprefix("'").split(" ") if text)
