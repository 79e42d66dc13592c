"""Reads one sheet by its layout. All the logic that the layouts share is here."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec

from peer import limits
from peer.errors import InputError
from peer.imports import dates
from peer.imports.layout import Entry, Layout
from peer.imports.reading import Options, UnreadError
from peer.imports.report import Skipped
from peer.imports.scales import Scale
from peer.imports.sheet import Sheet
from peer.ratings.marks import Mark

_WATCHLIST = re.compile(r"watch[ _-]?list")
_WATCHED = re.compile(r"(?<![a-z])(?<!not.)(?<!never.)(?<!be.)watched")
_TOTAL = re.compile(r"(grand )?totals?:?|average:?", re.IGNORECASE)
_FIRST_YEAR, _LAST_YEAR = 1971, 2099  # sites write 1970 for a day that they do not know


class Play(NamedTuple):
    title: str
    time: float
    domain: str


class Said(NamedTuple):
    """A mark, and the row that it came from."""

    mark: Mark
    moments: list[datetime]  # as `Calendar.possible` gives them
    line: int
    date: str  # as written


@dataclass
class Part:
    """What one file of an import holds."""

    name: str
    layout: Layout
    said: list[Said] = field(default_factory=list)  # oldest first, if the site keeps an order
    plays: Counter[Play] = field(default_factory=Counter)
    no_plays: Counter[str] = field(default_factory=Counter)  # rows of a history, by reason
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def skip(self, line: int, title: str, reason: object) -> None:
        shown = limits.MAX_TITLE_LENGTH
        self.skipped.append(Skipped(line, title[:shown], str(reason)[:shown]))


def read_part(sheet: Sheet, layout: Layout, options: Options) -> Part:
    part = Part(sheet.name, layout)
    if layout.plays:
        _read_plays(part, sheet)
    else:
        _read_marks(part, sheet, options)
    part.skipped.sort(key=lambda row: row.line)
    return part


def _entries(part: Part, sheet: Sheet) -> Iterator[tuple[int, Entry]]:
    for record in sheet.records:
        try:
            if record is sheet.records[-1] and _TOTAL.fullmatch(record.get(*sheet.columns[:1])):
                raise ValueError("it is a spreadsheet's total")
            yield record.line, part.layout.entry(record)
        except ValueError as error:
            title = record.get("title", "name", "show.title", "movie.title")
            part.skip(record.line, title, error)


def _read_marks(part: Part, sheet: Sheet, options: Options) -> None:
    layout = part.layout
    others = [dates.cell_meanings(r.get(c)) for r in sheet.records for c in layout.other_dates]
    by_line = list(_entries(part, sheet))
    revised = layout.revise([entry for _, entry in by_line])
    entries = [(line, entry) for (line, _), entry in zip(by_line, revised, strict=True)]
    scale = Scale(layout, options.scale, sheet.name)
    if layout.takes_scale:
        scale.check(sheet, [(line, entry.rating) for line, entry in entries])
    listed = _listed(sheet.name, options)
    if not listed and entries and all(e.unrated == "listed" and not e.rating for _, e in entries):
        raise UnreadError(
            f"{sheet.name} has no ratings, and its name does not tell whether you have seen what"
            " it lists: give --as seen, or --as want for a watchlist"
        )
    meant = [dates.cell_meanings(entry.date) for _, entry in entries]
    calendar = dates.Calendar(meant + others)
    for (line, entry), cell in zip(entries, meant, strict=True):
        moments = _plausible(calendar.possible(cell))
        try:
            mark = _mark(entry, layout, scale, listed, moments)
        except (ValueError, InputError) as error:
            part.skip(line, entry.title or entry.item, error)
        else:
            part.said.append(Said(mark, moments, line, entry.date))
    lost = [(s.line, s.date, s.moments) for s in part.said if s.date and not s.mark.date]
    if lost:
        part.notes.append(f"{sheet.name}: {_lost_dates(len(lost), *lost[0])}")
    if layout.newest_first:
        part.said.reverse()


def _listed(name: str, options: Options) -> str | None:
    """What a list without ratings is a list of."""
    name = PurePosixPath(name.replace("\\", "/")).name.lower()
    if _WATCHLIST.search(name):
        return "want"
    return "seen" if _WATCHED.search(name) else options.unrated


def _mark(
    entry: Entry, layout: Layout, scale: Scale, listed: str | None, moments: list[datetime]
) -> Mark:
    value = scale.stars(entry.rating) if entry.rating else None
    unrated = listed if entry.unrated == "listed" else entry.unrated
    if value is None and unrated is None:
        raise ValueError("it is not rated")
    known = layout.describe(entry)
    if len(known.item) > limits.MAX_ITEM_LENGTH or not known.item.isprintable():
        raise ValueError(f"an id must be at most {limits.MAX_ITEM_LENGTH} printable characters")
    fields = known._asdict() | {
        "value": value,
        "state": unrated if value is None else "rated",
        "domain": entry.domain,
        "date": moments[0].date().isoformat() if len(moments) == 1 else None,
    }
    return msgspec.convert(fields, Mark)


def _read_plays(part: Part, sheet: Sheet) -> None:
    """Rows that are no plays come by the thousand, so they are counted and not listed."""
    rows = []
    for record in sheet.stream:
        try:
            entry = part.layout.entry(record)
        except ValueError as error:
            part.no_plays[str(error)[:80]] += 1
        else:
            rows.append((record.line, entry.title, entry.domain, entry.date))
    meant = [dates.cell_meanings(date) for *_, date in rows]
    calendar = dates.Calendar(meant)
    for (line, title, domain, date), cell in zip(rows, meant, strict=True):
        moments = _plausible(calendar.possible(cell))
        if len(moments) > 1:
            raise sheet.error(line, dates.ambiguity(date))
        if not moments:
            part.no_plays["it has no time that can be read, such as 2024-01-31 18:30"] += 1
        elif not 0 < len(title) <= limits.MAX_TITLE_LENGTH:
            part.no_plays["it names nothing, or its name is too long"] += 1
        else:
            # To the minute, so that two exports of one history hold the same plays.
            part.plays[Play(title, moments[0].timestamp() // 60 * 60, domain)] += 1


def _plausible(moments: list[datetime]) -> list[datetime]:
    return [moment for moment in moments if _FIRST_YEAR <= moment.year <= _LAST_YEAR]


def _lost_dates(count: int, line: int, text: str, moments: list[datetime]) -> str:
    cause = dates.ambiguity(text) if moments else dates.unreadable(text)
    rows = "1 row is" if count == 1 else f"{count:,} rows are"
    return f"{rows} taken without a date. On line {line}, {cause}"
