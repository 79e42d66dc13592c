"""Letterboxd: its lists (ratings, watched, watchlist), diary and reviews, and a member's feed."""

import re

from peer.imports.layout import Entry, Layout
from peer.imports.sheet import Record, alias

_FILM = re.compile(r"https?://boxd\.it/(\w+)", re.IGNORECASE)


def _viewing(row: Record) -> Entry:
    """Here the address names the entry, not the film, and `Date` is the day of logging."""
    if not row.get("name"):
        raise ValueError("it has no title")
    date = row.get("watcheddate", "date")
    return Entry(row.get("name"), row.get("year"), row.get("rating"), date, unrated="seen")


def _rated(row: Record) -> Entry:
    film = _FILM.fullmatch(row.get("letterboxduri", "url"))
    return _viewing(row)._replace(aliases=(f"letterboxd:{film[1]}",) if film else ())


def _listed(row: Record) -> Entry:
    return _rated(row)._replace(unrated="listed")


def _posted(row: Record) -> Entry:
    if not row.get("filmtitle"):
        raise ValueError("it is not a film")
    return Entry(
        row.get("filmtitle"),
        year=row.get("filmyear"),
        rating=row.get("memberrating"),
        date=row.get("watcheddate", "pubdate"),
        domain="series" if row.get("tvid") else "films",
        aliases=(alias("tmdb", row.get("movieid", "tvid")),),
        unrated="seen",
    )


_LIST = ("name", "year", "letterboxduri")
FEED = Layout("letterboxd", ["xmlnsletterboxd"], _posted, diary=True, newest_first=True)
LAYOUTS = [
    Layout("letterboxd", (*_LIST, "watcheddate"), _viewing, diary=True, other_dates=["date"]),
    Layout("letterboxd", (*_LIST, "rating"), _rated),
    Layout("letterboxd", _LIST, _listed),
    Layout("letterboxd", ("position", "name", "year", "url", "description"), _listed),
    FEED,
]
