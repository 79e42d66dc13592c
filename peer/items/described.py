"""An item, with what is known of it."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from msgspec import Meta

from peer import limits

_NO_CONTROLS = r"^[^\x00-\x1f\x7f]*$(?!\n)"  # Python's $ alone lets a last newline through

ItemId = Annotated[str, Meta(min_length=1, max_length=limits.MAX_ITEM_LENGTH, pattern=_NO_CONTROLS)]
Title = Annotated[str, Meta(max_length=limits.MAX_TITLE_LENGTH)]
Aliases = Annotated[tuple[ItemId, ...], Meta(max_length=limits.MAX_ALIASES)]
Genre = Annotated[str, Meta(min_length=1, max_length=limits.MAX_GENRE_LENGTH, pattern=_NO_CONTROLS)]
Genres = Annotated[tuple[Genre, ...], Meta(max_length=limits.MAX_GENRES)]


class Described(NamedTuple):
    """Items of one domain that share an alias are the same item."""

    item: ItemId
    title: Title = ""
    aliases: Aliases = ()
    genres: Genres = ()
    creator: Title = ""  # a book's author, or an album's artist


def completed(known: Described, others: Iterable[Described]) -> Described:
    """With what only others say of it: one site's export has genres, and another's has none."""
    for other in others:
        for field in "title", "genres", "creator":
            if not getattr(known, field) and getattr(other, field):
                known = known._replace(**{field: getattr(other, field)})
    return known
