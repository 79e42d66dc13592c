"""What an import tells the owner. Apart from the importers, which a peer loads only when used."""

from typing import Literal

import msgspec

from peer.ratings.marks import State
from peer.ratings.preferences import Chosen

# `older` and `removed` rows change nothing: the owner has since said otherwise.
Effect = Literal["new", "replaces", "same", "older", "removed"]


class Skipped(msgspec.Struct):
    line: int
    title: str
    reason: str


class Candidate(msgspec.Struct):
    item: str
    title: str


class Ambiguous(msgspec.Struct):
    item: str
    title: str
    candidates: list[Candidate]


class Was(msgspec.Struct):
    state: State
    value: float | None
    date: str | None


class Placed(msgspec.Struct):
    """What became of one item of the file."""

    item: str
    title: str  # as the file has it
    domain: str
    match: Literal["exact", "inexact", "outside", "ambiguous"]
    matched: str | None  # the catalog's title
    state: State | Literal["visited"]
    value: float | None
    date: str | None
    effect: Effect
    was: Was | None  # what the owner had before
    shared: float | None  # what others will receive for the item
    creator: str = ""


class Report(msgspec.Struct):
    """Each marked item of the file counts as matched, outside or ambiguous."""

    format: str
    matched: int
    outside: int
    ambiguous: int
    seen: int  # how many of the items came with no rating
    wanted: int
    changed: int
    visits: int
    outside_titles: list[str]
    ambiguous_rows: list[Ambiguous]
    inexact: list[Placed]  # those of `rows` whose match `swarmix settle ITEM none` takes back
    skipped: list[Skipped]
    preferences: Chosen  # those that an export sets
    notes: list[str]
    rows: list[Placed]
