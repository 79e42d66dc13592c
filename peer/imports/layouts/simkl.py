"""Simkl's CSV backup."""

from peer.imports.kinds import known_domain_of
from peer.imports.layout import Entry, Layout, Unrated
from peer.imports.sheet import Record, alias, imdb_alias
from peer.imports.tables import heading

_STATUSES: dict[str, Unrated] = {
    **dict.fromkeys(("completed", "watching", "hold", "onhold", "dropped"), "seen"),
    "plantowatch": "want",
    "notinteresting": "not-interested",
}


def _entry(row: Record) -> Entry:
    # Anime are series and films alike, so TMDB's number for one could be of either kind.
    is_anime = row.get("type").lower() == "anime"
    tmdb = "" if is_anime else alias("tmdb", row.get("tmdb", "tmdbid"))
    return Entry(
        row.get("title"),
        year=row.get("year"),
        rating=row.get("rating"),
        date=row.get("watcheddate"),
        domain="series" if is_anime else known_domain_of(row.get("type")),
        aliases=(imdb_alias(row.get("imdb", "imdbid")), tmdb),
        unrated=_STATUSES.get(heading(row.get("watchlist"))),
    )


LAYOUTS = [Layout("simkl", ("simklid", "title", "type"), _entry, out_of=10)]
