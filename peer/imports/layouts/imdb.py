"""IMDb's ratings and lists, in today's layout and that of 2017."""

from peer.imports.kinds import known_domain_of
from peer.imports.layout import Entry, Layout
from peer.imports.sheet import Record, imdb_alias


def _entry(row: Record) -> Entry:
    return Entry(
        row.get("originaltitle", "title"),
        other_title=row.get("title"),  # in the account's language
        year=row.get("year"),
        rating=row.get("yourrating", "yourated"),
        date=row.get("daterated", "dateadded", "created"),
        domain=known_domain_of(row.get("titletype")),
        aliases=(imdb_alias(row.get("const")),),
        genres=row.get("genres"),
        unrated="listed",
    )


_HEADER = ("const", "yourrating|yourated|titletype")
LAYOUTS = [
    Layout("imdb", _HEADER, _entry, out_of=10, newest_first=True, other_dates=["releasedate"])
]
