"""What the owner says about a file, and what is read from it."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from peer.errors import InputError
from peer.imports.report import Skipped
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.ratings.interest import Visit
from peer.ratings.marks import Mark
from peer.ratings.owner import Preferences
from peer.ratings.plays import Play


class Hints(NamedTuple):
    """What a file cannot tell by itself."""

    shelf: Callable[[str], tuple[Catalog, Container[str]]]  # a domain's catalog and marked ids
    scale: tuple[float, float] | None = None
    domain: str | None = None
    columns: str | None = None  # as typed: `title=NAME,rating=NAME`
    unrated: Literal["seen", "want"] | None = None  # what a list without ratings is a list of


@dataclass
class Reading:
    """A file's content. Marks come earliest first, as far as the file tells."""

    format: str
    marks: list[Mark] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    visited: dict[str, Described] = field(default_factory=dict)  # what the visits' ids meant
    preferences: Preferences = field(default_factory=Preferences)
    plays: list[Play] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was lost besides rows: dates, files
    ordered: bool = False  # whether marks without a date are in the owner's order too


class UnreadError(InputError):
    """Nothing in the file was read. Alone it is refused; among others it is left out."""
