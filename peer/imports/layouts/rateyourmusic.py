"""RateYourMusic's albums. A rating of 0 is none, and names are escaped as in HTML."""

from html import unescape

from peer.imports.layout import Entry, Layout
from peer.imports.sheet import Record, alias, year_of


def _entry(row: Record) -> Entry:
    rating = row.get("rating")
    return Entry(
        unescape(row.get("title")),
        year=year_of(row.get("releasedate")),
        rating=rating if rating.strip("0.,") else "",
        domain="albums",
        aliases=(alias("rym", row.get("rymalbum")),),
        creator=unescape(f"{row.get('firstname')} {row.get('lastname')}"),
        unrated="want" if row.get("ownership").lower() == "w" else None,
    )


LAYOUTS = [Layout("rateyourmusic", ("rymalbum", "title", "rating"), _entry, out_of=10)]
