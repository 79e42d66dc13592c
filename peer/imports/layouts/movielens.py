"""MovieLens's ratings. Its `movie_id` is left aside: in MovieLens 100K it means another film."""

from peer.imports.layout import Entry, Layout
from peer.imports.sheet import Record, alias, imdb_alias


def _entry(row: Record) -> Entry:
    aliases = imdb_alias(row.get("imdbid")), alias("tmdb", row.get("tmdbid"))
    return Entry(row.get("title"), rating=row.get("rating"), aliases=aliases)


LAYOUTS = [Layout("movielens", ("movieid", "imdbid", "tmdbid", "rating"), _entry)]
