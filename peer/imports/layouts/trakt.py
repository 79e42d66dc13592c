"""Trakt's JSON: ratings, history and lists, as its API writes them and its zip holds them."""

from peer.imports.kinds import known_domain_of
from peer.imports.layout import Entry, Layout, Unrated
from peer.imports.sheet import Record, alias, imdb_alias


def _entry(row: Record) -> Entry:
    kind = "show" if row.get("show.title", "show.ids.trakt", "show.ids.tmdb") else "movie"
    watched = row.get("watchedat", "lastwatchedat")
    if not watched:  # whoever watched an episode has seen the series; other rows must be its own
        known_domain_of(row.get("type"))
    unrated: Unrated | None = "listed" if row.get("listedat") else None
    return Entry(
        row.get(f"{kind}.title"),
        year=row.get(f"{kind}.year"),
        rating=row.get("rating"),
        date=row.get("ratedat") or watched or row.get("listedat"),
        domain=known_domain_of(kind),
        aliases=(
            imdb_alias(row.get(f"{kind}.ids.imdb")),
            alias("tmdb", row.get(f"{kind}.ids.tmdb")),
        ),
        unrated="seen" if watched else unrated,
    )


_HEADER = ("movieids|showids", "rating|watchedat|lastwatchedat|listedat")
LAYOUTS = [Layout("trakt", _HEADER, _entry, out_of=10, newest_first=True)]
