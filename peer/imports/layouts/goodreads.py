"""Goodreads' library. A rating of 0 is none."""

from peer.imports.layout import Entry, Layout, Unrated
from peer.imports.sheet import Record, alias, isbn_alias

_SHELVES: dict[str, Unrated] = {"read": "seen", "currently-reading": "seen", "to-read": "want"}


def _entry(row: Record) -> Entry:
    rating = row.get("myrating")
    return Entry(
        row.get("title"),
        rating=rating if rating.strip("0.,") else "",
        date=row.get("dateread", "dateadded"),
        domain="books",
        aliases=(
            alias("goodreads", row.get("bookid")),
            isbn_alias(row.get("isbn13")),
            isbn_alias(row.get("isbn")),
        ),
        creator=row.get("author"),
        unrated=_SHELVES.get(row.get("exclusiveshelf").lower()),
    )


_HEADER = ("bookid", "title", "myrating")
LAYOUTS = [Layout("goodreads", _HEADER, _entry, newest_first=True, other_dates=["dateadded"])]
