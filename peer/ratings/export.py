"""Everything that the owner entered, as one CSV that `swarmix import` restores."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import quote, unquote

from peer.items.described import Described
from peer.ratings.owner import Entered

VISIT, PREFERENCE = "visit", "preference"  # in the state column
_MARK_COLUMNS = ("item", "title", "state", "rating", "private", "aliases", "candidates", "settled")
_VISIT_COLUMNS = ("time", "seconds", "size", "favorite", "links_followed", "links_offered")

# What a reader would trim or trip over, and a formula where a spreadsheet might split at `;`.
_FRAGILE = re.compile(r'[\x00-\x1f\ufeff]|^\s|\s\Z|%(?=[0-9A-Fa-f]{2})|(?<=") |;(?=\s*"*[=+@-])')
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def export(entered: Entered) -> bytes:
    out = io.StringIO()
    writer = csv.DictWriter(out, _MARK_COLUMNS + _VISIT_COLUMNS)
    writer.writeheader()
    for name, value in entered.preferences.chosen.items():
        writer.writerow({"item": name, "title": value, "state": PREFERENCE})
    for mark in entered.marks:
        writer.writerow(
            _naming(mark.described)
            | {
                "state": mark.state,
                "rating": mark.value,
                "private": mark.private or "",
                "candidates": _list_cell(mark.candidates),
                "settled": mark.settled or "",
            }
        )
    visited = {known.item: known for known in entered.visited}
    for visit in entered.visits:
        known = visited.get(visit.item) or Described(visit.item)
        details = {column: getattr(visit, column) for column in _VISIT_COLUMNS}
        details["time"] = datetime.fromtimestamp(visit.timestamp, UTC).isoformat()
        writer.writerow(_naming(known) | {"state": VISIT} | details)
    return out.getvalue().encode()


def _naming(known: Described) -> dict[str, object]:
    item, title, aliases, *_ = known
    return {"item": _text_cell(item), "title": _text_cell(title), "aliases": _list_cell(aliases)}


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
