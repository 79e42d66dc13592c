"""TMDB's ratings and watchlist. Its `Rating` is the site's average, and is never read."""

from peer.imports.kinds import known_domain_of
from peer.imports.layout import Entry, Layout
from peer.imports.sheet import Record, alias, imdb_alias, year_of


def _entry(row: Record) -> Entry:
    return Entry(
        row.get("name"),
        year=year_of(row.get("releasedate")),
        rating=row.get("yourrating"),
        date=row.get("daterated"),
        domain=known_domain_of("episode" if row.get("episodenumber") else row.get("type")),
        aliases=(imdb_alias(row.get("imdbid")), alias("tmdb", row.get("tmdbid"))),
        unrated="listed",
    )


_HEADER = ("tmdbid", "type", "name", "releasedate", "yourrating|seasonnumber")
LAYOUTS = [Layout("tmdb", _HEADER, _entry, out_of=10, other_dates=["releasedate"])]
