"""Which column of a plain table is which: by its documented name, or by the owner's word."""

import re
from collections.abc import Sequence

from peer.errors import InputError
from peer.imports.sheet import Sheet
from peer.imports.tables import heading, is_number

OFFER = "--columns title=NAME,rating=NAME"

# A title under one of these names also tells the domain.
TITLED = {
    **dict.fromkeys(("film", "movie", "filmtitle", "movietitle", "filmname", "moviename"), "films"),
    **dict.fromkeys(("book", "booktitle"), "books"),
    **dict.fromkeys(("series", "show"), "series"),
    **dict.fromkeys(("album", "albumtitle"), "albums"),
    **dict.fromkeys(("song", "track"), "songs"),
    "game": "games",
}
# Each role's names, of which the first that a table has is taken.
_NAMES = {
    "item": ("item", "itemid", "movieid", "filmid", "id"),
    "title": ("title", *TITLED, "name"),
    "imdb": ("imdb", "imdbid"),
    "tmdb": ("tmdb", "tmdbid"),
    "isbn": ("isbn13", "isbn"),
    "rating": ("rating", "myrating", "yourrating", "stars", "score", "value"),
    "year": ("year",),
    "date": ("watcheddate", "datewatched", "dateread", "daterated", "date", "timestamp", "time"),
    "author": ("author", "authors"),
    "artist": ("artist", "artists"),
    "genres": ("genres", "genre"),
    "domain": ("domain", "type", "titletype", "mediatype", "kind", "medium", "category"),
}
_NAMING = ("item", "title", "imdb", "tmdb", "isbn", "artist")
_VAGUE = {"name", "id", "score", "value"}  # a table of pupils or of prices has two of these
_LIKE_A_RATING = re.compile("rating|score|stars")
_NOT_THE_OWNERS = re.compile(
    "average|avg|mean|imdb|tmdb|meta|critic|tomato|audience|community|count|votes|num|date|time"
)

Roles = dict[str, str]  # the heading of the column that plays each role


def chosen(text: str | None) -> Roles:
    """From `title=Film,rating=My score`. A name may hold commas."""
    if not text:
        return {}
    roles = {}
    for pair in re.split(r",(?=\s*\w+\s*=)", text):
        role, _, name = pair.partition("=")
        role = role.strip().lower()
        if role not in _NAMES or role in roles or not heading(name):
            raise InputError(
                f"{pair!r} does not name a column: write {OFFER}, with each of"
                f" {', '.join(_NAMES)} at most once"
            )
        roles[role] = heading(name)
    return roles


def is_header(columns: Sequence[str], choice: Roles, needs_rating: bool) -> bool:
    if not all(name in columns for name in choice.values()):
        return False
    roles = _by_name(columns, choice)
    naming = {roles[role] for role in _NAMING if role in roles}
    if "rating" not in roles:
        return bool(naming) and not needs_rating
    return bool(naming) and (bool(choice) or not _VAGUE.issuperset({*naming, roles["rating"]}))


def _by_name(columns: Sequence[str], choice: Roles) -> Roles:
    free = set(columns).difference(choice.values())
    found = {role: [name for name in names if name in free] for role, names in _NAMES.items()}
    if "title" in choice:  # beside a title that was asked for, an `id` is anybody's
        found["item"] = []
    return {role: names[0] for role, names in found.items() if names} | choice


def roles_in(sheet: Sheet, choice: Roles) -> Roles:
    """Where two columns could play one role, the owner is asked."""
    roles = _by_name(sheet.columns, choice)
    for name in roles.values():
        if sheet.columns.count(name) > 1:
            raise InputError(f"{sheet.name} has two columns named {name!r}: rename one")
    free = [name for name in sheet.columns if name not in choice.values()]
    rivals = {
        "rating": [name for name in free if _could_be_the_rating(name, sheet)],
        "title": [] if "title" in free else [name for name in free if name in TITLED],
    }
    for role, names in rivals.items():
        if len(names) > 1 and role not in choice:
            written = [sheet.header[sheet.columns.index(name)][:40] for name in names[:5]]
            raise InputError(
                f"{sheet.name} has more than one column that could be the {role}"
                f" ({', '.join(written)}): choose with --columns {role}=NAME"
            )
    return roles


def _could_be_the_rating(name: str, sheet: Sheet) -> bool:
    if name in _NAMES["rating"]:
        return True
    if not _LIKE_A_RATING.search(name) or _NOT_THE_OWNERS.search(name):
        return False
    return any(is_number(record.get(name)) for record in sheet.records)


def lack(header: Sequence[str], choice: Roles) -> str:
    """Why a row of names is no plain table's header."""
    columns = list(map(heading, header))
    if missing := [name for name in choice.values() if name not in columns]:
        return f"it has no column {missing[0]!r}"
    roles = _by_name(columns, choice)
    named = any(role in roles for role in _NAMING)
    if named and "rating" in roles:
        return "their names do not show that they hold ratings"
    if named:
        return "none is named as the rating"
    return "none is named as a title" + ("" if "rating" in roles else " or a rating")
