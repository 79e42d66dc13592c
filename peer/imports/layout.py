"""The contract that every importer meets: how its file is known, and what each row says."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from peer.imports.sheet import Record, year_in
from peer.items import naming, titles
from peer.items.described import Described
from peer.items.domains import FILMS

# What a row without a rating says. Only the file's name or the owner can tell what is "listed".
Unrated = Literal["seen", "want", "not-interested", "listed"]


class Entry(NamedTuple):
    """What one row says, in the file's own spelling."""

    title: str
    year: str = ""
    rating: str = ""
    date: str = ""
    domain: str = FILMS
    aliases: tuple[str, ...] = ()  # outside ids, the best first; empty ones are dropped
    other_title: str = ""
    creator: str = ""
    genres: str = ""  # with commas between them
    unrated: Unrated | None = None  # with None, a row without a rating is skipped
    item: str = ""  # an id of the swarm's catalog, which only a plain table has


def described(entry: Entry) -> Described:
    year = year_in(entry.year)
    names = [titles.dated(name, year) for name in (entry.title, entry.other_title) if name]
    aliases = list(filter(None, entry.aliases))
    if len(names) > 1:
        aliases += [alias for name in names for alias in naming.title_aliases(name)]
    return naming.describe(
        names[0] if names else "",
        aliases,
        domain=entry.domain,
        genres=entry.genres.replace("|", ",").split(","),
        creator=entry.creator,
    )


@dataclass(frozen=True)
class Layout:
    name: str  # the format, in a report
    header: Sequence[str]  # columns that only this site has together; `a|b` is either
    entry: Callable[[Record], Entry]  # a ValueError skips the row, with that reason
    out_of: int | None = 5  # the best rating; None if the owner must give the scale
    takes_scale: bool = False
    # Each row is a viewing of a film: its latest counts, and the site's list of ratings wins.
    diary: bool = False
    plays: bool = False  # each row is one play of its title, and no rating
    newest_first: bool = False
    other_dates: Sequence[str] = ()  # columns that may show whether the day or month is first
    nothing_else: bool = False  # the header is so common that another column disproves it
    # For a file with no header: the one that it would have, given its first row.
    header_for: Callable[[Sequence[str]], Sequence[str] | None] = lambda cells: None
    describe: Callable[[Entry], Described] = described
    # Corrects the entries, one for one, by what only the whole file shows.
    revise: Callable[[list[Entry]], list[Entry]] = list

    def fits(self, columns: Collection[str]) -> bool:
        named = set(filter(None, columns))
        if self.nothing_else and len(named) > len(self.header):
            return False
        return all(not named.isdisjoint(column.split("|")) for column in self.header)
