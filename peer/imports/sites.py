"""The exports of Letterboxd, IMDb, MovieLens, Trakt and Goodreads."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import PurePath

import msgspec

from peer.errors import InputError
from peer.imports import dates
from peer.imports.sheet import (
    Reading,
    Record,
    Sheet,
    film_ids,
    mark_of,
    stars,
    whole,
    year_in,
)
from peer.items import titles
from peer.items.naming import describe, title_aliases
from peer.ratings.marks import Mark

_LETTERBOXD_FILM = re.compile(r"https?://boxd\.it/(\w+)", re.IGNORECASE)
# IMDb writes the type in the account's language.
_EPISODE = re.compile(r"epi[sz]od|folge|aflevering|odcinek|avsnitt|jakso|эпизод")
_SERIES_SUFFIX = re.compile(r" \([^()]*#[^()]*\)$")


def _each(format: str, records: list[Record], read: Callable[[Record], Mark]) -> Reading:
    reading = Reading(format)
    for record in records:
        reading.add(record.line, record.get("title", "name"), read, record)
    return reading


def letterboxd(sheet: Sheet) -> Reading:
    if "watchlist" in PurePath(sheet.name).name.lower():
        raise InputError(f"{sheet.name} lists films not yet seen: import ratings.csv or the zip")
    diary = "watcheddate" in sheet.columns

    def read(record: Record) -> Mark:
        if not record.get("name"):
            raise ValueError("it has no title")
        # A diary's address names the entry, not the film.
        film = None if diary else _LETTERBOXD_FILM.fullmatch(record.get("letterboxduri"))
        title = titles.dated(record.get("name"), year_in(record.get("year")))
        known = describe(title, [f"letterboxd:{film[1]}"] if film else [])
        return mark_of(known, stars(record.get("rating"), 5))

    return _each("letterboxd", _latest_last(sheet) if diary else sheet.records, read)


def _latest_last(diary: Sheet) -> list[Record]:
    """Dates matter only where they decide between two ratings of one film."""

    def film(record: Record) -> tuple[str, str]:
        return titles.key(record.get("name")), whole(record.get("year"))

    def when(record: Record) -> str:
        return record.get("watcheddate", "date")

    def counts(record: Record) -> bool:
        return bool(record.get("name") and record.get("rating") and when(record))

    rated = list(filter(counts, diary.records))
    verdicts = Counter(name for name, _ in {(film(r), r.get("rating")) for r in rated})
    disputed = [record for record in rated if verdicts[film(record)] > 1]
    if not disputed:
        return diary.records
    try:
        readings = dates.readings([(record.line, when(record)) for record in rated])
    except ValueError as error:
        raise diary.error(*error.args) from None
    orders = [[r for _, r in sorted(zip(times, rated, strict=True))] for times in readings]
    latest = [{film(record): record.get("rating") for record in order} for order in orders]
    for record in disputed:
        if latest[0][film(record)] != latest[-1][film(record)]:
            raise diary.error(record.line, dates.ambiguity(when(record)))
    return [record for record in diary.records if not counts(record)] + orders[0]


def imdb(sheet: Sheet) -> Reading:
    def read(record: Record) -> Mark:
        if _EPISODE.search("".join(titles.words(record.get("titletype")))):
            raise ValueError("it is an episode")
        value = stars(record.get("yourrating", "yourated"), 10)
        if value is None:
            raise ValueError("it is not rated")
        year = year_in(record.get("year"))
        original = record.get("originaltitle", "title")
        both = [titles.dated(name, year) for name in (original, record.get("title")) if name]
        aliases = film_ids(record.get("const")) + [a for name in both for a in title_aliases(name)]
        return mark_of(describe(both[0] if both else "", aliases), value)

    return _each("imdb", sheet.records, read)


def movielens(sheet: Sheet) -> Reading:
    """The site's own movie_id is left aside: in MovieLens 100K it means another film."""

    def read(record: Record) -> Mark:
        ids = film_ids(record.get("imdbid"), record.get("tmdbid"))
        value = stars(record.get("rating"), 5)
        if value is None:
            raise ValueError("it is not rated")
        return mark_of(describe(record.get("title"), ids), value)

    return _each("movielens", sheet.records, read)


def goodreads(sheet: Sheet) -> Reading:
    def read(record: Record) -> Mark:
        rating = record.get("myrating")
        value = stars(rating, 5) if rating.strip("0.,") else None
        if value is None and record.get("exclusiveshelf").lower() != "read":
            raise ValueError("it is neither read nor rated")
        title, author = record.get("title"), record.get("author")
        # Goodreads' ids and ISBNs name editions, so the title and the author name the work.
        work = f"{titles.key(_SERIES_SUFFIX.sub('', title))}:{titles.key(author)[:40]}"
        ids = [
            ("goodreads", whole(record.get("bookid"))),
            ("book", work if title else ""),
            *(("isbn", _isbn(record.get(column))) for column in ("isbn13", "isbn")),
        ]
        return mark_of(describe(title, [f"{kind}:{id_}" for kind, id_ in ids if id_]), value)

    return _each("goodreads", sheet.records, read)


def _isbn(cell: str) -> str:
    """From `="0141439548"`. What a spreadsheet made of one, such as 9.78E+12, is dropped."""
    isbn = cell.strip('="').upper()
    return isbn if re.fullmatch(r"\d{9}[\dX]|\d{13}", isbn) and isbn.strip("0") else ""


class _TraktTitle(msgspec.Struct):
    title: str | None = None
    year: int | str | None = None
    ids: dict[str, object] = {}


class _TraktEntry(msgspec.Struct):
    type: str = "movie"
    rating: float | None = None
    movie: _TraktTitle | None = None
    show: _TraktTitle | None = None
    watched_at: str | None = None
    last_watched_at: str | None = None


def trakt(text: str, name: str) -> Reading:
    try:
        entries = msgspec.json.decode(text, type=list[_TraktEntry], strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name} is not a Trakt export of ratings: {error}") from None

    def read(entry: _TraktEntry) -> Mark:
        if entry.type.lower() != "movie" or not (film := entry.movie):
            raise ValueError("it is not a film")
        if entry.rating is None and not (entry.watched_at or entry.last_watched_at):
            raise ValueError("it is neither watched nor rated")
        ids = film_ids(*(str(film.ids.get(kind) or "") for kind in ("imdb", "tmdb")))
        title = titles.dated(film.title, year_in(str(film.year or ""))) if film.title else ""
        value = None if entry.rating is None else stars(f"{entry.rating:g}", 10)
        return mark_of(describe(title, ids), value)

    reading = Reading("trakt")
    for place, entry in enumerate(entries, 1):
        reading.add(place, (entry.movie or entry.show or _TraktTitle()).title or "", read, entry)
    return reading
