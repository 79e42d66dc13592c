"""What an import tells the owner. Apart from the importers, which a peer loads only when used."""

import msgspec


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


class Report(msgspec.Struct):
    """Each item of the file counts as matched, outside or ambiguous."""

    format: str
    matched: int
    outside: int
    ambiguous: int
    seen: int  # how many of the items came with no rating
    changed: int
    visits: int
    outside_titles: list[str]
    ambiguous_rows: list[Ambiguous]
    skipped: list[Skipped]
    preferences: dict[str, str | bool]  # those that an export sets
