"""Criticker's ratings. Each member picks a scale, and only a row's address tells its kind."""

from peer.imports.layout import Entry, Layout
from peer.imports.sheet import Record, imdb_alias

_DOMAINS = {"criticker.com/tv/": "series", "criticker.com/game/": "games"}


def _entry(row: Record) -> Entry:
    address = row.get("url").lower()
    return Entry(
        row.get("filmname"),
        year=row.get("year"),
        rating=row.get("score", "rating"),
        date=row.get("datewatched", "daterated"),
        domain=next((domain for path, domain in _DOMAINS.items() if path in address), "films"),
        aliases=(imdb_alias(row.get("imdbid")),),
    )


_HEADER = ("score|rating", "filmname", "daterated", "minireview|url")
LAYOUTS = [Layout("criticker", _HEADER, _entry, out_of=None, takes_scale=True)]
