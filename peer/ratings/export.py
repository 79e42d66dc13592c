"""Everything that the owner entered, as one CSV that `swarmix import` restores."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from urllib.parse import quote, unquote

from peer.profile import Described
from peer.ratings.catalog import Catalog
from peer.ratings.interest import Visit
from peer.ratings.marks import Mark

VISIT = "visit"  # in the state column
_MARK_COLUMNS = ("item", "title", "state", "rating", "private", "aliases", "candidates", "settled")
_VISIT_COLUMNS = ("time", "seconds", "size", "favorite", "links_followed", "links_offered")

# What a reader would trim or trip over, and a formula where a spreadsheet might split at `;`.
_FRAGILE = re.compile(r'[\x00-\x1f\ufeff]|^\s|\s\Z|%(?=[0-9A-Fa-f]{2})|(?<=") |;(?=\s*"*[=+@-])')
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def export(
    marks: Mapping[str, Mark], visits: Iterable[Visit], catalog: Catalog | None = None
) -> bytes:
    """The catalog names the items that were only visited, so that another swarm can match them."""
    out = io.StringIO()
    writer = csv.DictWriter(out, _MARK_COLUMNS + _VISIT_COLUMNS)
    writer.writeheader()
    for _, mark in sorted(marks.items()):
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
    for visit in visits:
        known = catalog.get(visit.item) if catalog and visit.item not in marks else None
        details = {column: getattr(visit, column) for column in _VISIT_COLUMNS}
        details["time"] = datetime.fromtimestamp(visit.timestamp, UTC).isoformat()
        writer.writerow(_naming(known or Described(visit.item)) | {"state": VISIT} | details)
    return out.getvalue().encode()


def _naming(known: Described) -> dict[str, object]:
    item, title, aliases = known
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
