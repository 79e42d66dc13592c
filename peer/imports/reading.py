"""What the owner says about a file, and what is read from it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from peer.errors import InputError
from peer.imports.report import Skipped
from peer.items.described import Described
from peer.ratings.interest import Visit
from peer.ratings.marks import Mark
from peer.ratings.owner import Preferences


class File(NamedTuple):
    name: str
    data: bytes


class Options(NamedTuple):
    """What a file cannot tell by itself."""

    domain: str | None = None
    columns: str | None = None  # as typed: `title=NAME,rating=NAME`
    scale: tuple[float, float] | None = None
    unrated: Literal["seen", "want"] | None = None  # what a list without ratings is a list of


@dataclass(frozen=True)
class Played:
    """All the plays of one item in a history."""

    known: Described
    domain: str
    count: int
    first: float  # in Unix seconds
    last: float


@dataclass
class Reading:
    """A file's content. Marks come earliest first, as far as the file tells."""

    format: str
    marks: list[Mark] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    visited: dict[str, Described] = field(default_factory=dict)  # what the visits' ids meant
    preferences: Preferences = field(default_factory=Preferences)
    plays: list[Played] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was lost besides rows: dates, files


class UnreadError(InputError):
    """Nothing in the file was read. Alone it is refused; among others it is left out."""
