"""StoryGraph's library, rated in quarters of a star."""

from peer.imports.layout import Entry, Layout, Unrated
from peer.imports.sheet import Record, isbn_alias
from peer.imports.tables import is_number, number

_BEGUN = ("read", "currently-reading", "paused", "did-not-finish")
_STATUSES: dict[str, Unrated] = {**dict.fromkeys(_BEGUN, "seen"), "to-read": "want"}


def _entry(row: Record) -> Entry:
    rating = row.get("starrating")
    if is_number(rating) and 0 <= number(rating) < 0.5:  # its scale begins below Swarmix's
        rating = "0.5" if number(rating) else ""
    return Entry(
        row.get("title"),
        rating=rating,
        date=row.get("lastdateread", "dateadded"),
        domain="books",
        aliases=(isbn_alias(row.get("isbnuid")),),
        creator=row.get("authors").split(",")[0],  # the first, as on Goodreads
        unrated=_STATUSES.get(row.get("readstatus").lower()),
    )


_HEADER = ("title", "authors", "readstatus", "starrating")
LAYOUTS = [Layout("storygraph", _HEADER, _entry, other_dates=["dateadded"])]
