"""The files of one import as one reading: one mark for each item, the earliest first."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from peer import limits
from peer.errors import InputError
from peer.imports import dates
from peer.imports.parts import Part, Play, Said
from peer.imports.reading import Played, Reading
from peer.items import naming
from peer.items.described import Described
from peer.ratings.marks import Mark

_STRENGTH = {"want": 0, "not-interested": 1, "seen": 2, "rated": 3}
_REASONS = 5


class _Row(NamedTuple):
    said: Said
    part: Part
    place: tuple[float, int]  # its time, or that of the row above it; then its place in the files


def merged(parts: Sequence[Part]) -> Reading:
    reading = Reading(", ".join(dict.fromkeys(part.layout.name for part in parts)))
    plays: Counter[Play] = Counter()
    for part in parts:
        for play, count in part.plays.items():  # files that overlap hold the same plays
            plays[play] = max(count, plays[play])
        where = f"{part.name}: " if len(parts) > 1 else ""
        reading.skipped += [replace(row, reason=where + row.reason) for row in part.skipped]
        reading.notes += part.notes
    reading.plays = _played(plays)
    no_plays = sum((part.no_plays for part in parts), Counter[str]())
    for reason, count in no_plays.most_common(_REASONS):
        reading.notes.append(f"Not counted as a play, since {reason}: {count:,}")
    placed = sorted(map(_verdict, _by_item(list(_rows(parts)))), key=lambda pair: pair[0])
    reading.marks = [mark for _, mark in placed]
    return reading


def _played(plays: Counter[Play]) -> list[Played]:
    """Two spellings of a name are one item, under the spelling that was played more."""
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    for (title, time, domain), count in plays.items():
        times[title, domain] += [time] * count
    if len(times) > limits.MAX_RATINGS:
        raise InputError(f"a history may have plays of at most {limits.MAX_RATINGS:,} items")
    named: dict[str, tuple[Described, str, list[float]]] = {}
    for (title, domain), its_times in sorted(times.items(), key=lambda pair: -len(pair[1])):
        known = naming.describe(title, domain=domain)
        named.setdefault(known.item, (known, domain, []))[2].extend(its_times)
    return [Played(known, domain, len(t), min(t), max(t)) for known, domain, t in named.values()]


def _rows(parts: Sequence[Part]) -> Iterator[_Row]:
    count = 0
    for part in parts:
        time = 0.0
        for said in part.said:
            if len(said.moments) == 1:
                time = said.moments[0].timestamp()
            count += 1
            yield _Row(said, part, (time, count))


def _by_item(rows: list[_Row]) -> list[list[_Row]]:
    """A diary lacks its site's id for a film, so its rows join the listed films of their title."""
    items: dict[str, list[_Row]] = defaultdict(list)
    listed: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in rows:
        if not row.part.layout.diary:
            items[row.said.mark.item].append(row)
            listed[_film(row)][row.said.mark.item] = None
    for row in rows:
        if row.part.layout.diary:
            namesakes = list(listed.get(_film(row), ())) or [row.said.mark.item]
            if len(namesakes) == 1:  # of two films with one title and year, it could be either
                items[namesakes[0]].append(row)
    return list(items.values())


def _film(row: _Row) -> tuple[str, str]:
    mark = row.said.mark
    title = next((alias for alias in mark.aliases if not naming.is_id(alias)), mark.item)
    return row.part.layout.name, naming.id_from(title, mark.domain)


def _verdict(rows: list[_Row]) -> tuple[tuple[float, int], Mark]:
    """A rating beats a viewing, and that a wish. A list beats a diary, but takes its day."""

    def strength(row: _Row) -> tuple[int, bool]:
        return _STRENGTH[row.said.mark.state], not row.part.layout.diary

    strongest = max(map(strength, rows))
    winner = _latest([row for row in rows if strength(row) == strongest])
    mark = winner.said.mark
    if len(rows) > 1:
        aliases = naming.joined(mark.aliases, *(row.said.mark.aliases for row in rows))
        mark = replace(mark, aliases=aliases)
    viewings = [row for row in rows if row.part.layout.diary and row.said.mark.date]
    if winner.part.layout.diary or not viewings:
        return winner.place, mark
    viewing = max(viewings, key=lambda row: row.place)
    day = viewing.said.mark.date
    changed = mark.date if mark.date and day and mark.date > day else None
    return viewing.place, replace(mark, date=day, changed=changed)


def _latest(rows: list[_Row]) -> _Row:
    """By date. Where dates do not tell, the later row of a list wins, and a diary is refused."""
    dated = [row for row in reversed(rows) if row.said.moments]
    is_diary = rows[0].part.layout.diary
    unreadable = [row for row in rows if row.said.date and not row.said.moments]
    if is_diary and unreadable and len({row.said.mark.value for row in rows}) > 1:
        raise _error(unreadable[0], dates.unreadable)
    if not dated or (len(dated) < len(rows) and not is_diary):
        return rows[-1]
    one = max(dated, key=lambda row: row.said.moments[0])
    other = max(dated, key=lambda row: row.said.moments[-1])
    if one.said.mark.value == other.said.mark.value:
        return one
    if not is_diary:
        return rows[-1]
    doubtful = next(row for row in reversed(dated) if len(row.said.moments) > 1)
    raise _error(doubtful, dates.ambiguity)


def _error(row: _Row, fault: Callable[[str], str]) -> InputError:
    return InputError(f"{row.part.name}, line {row.said.line}: {fault(row.said.date)}")
