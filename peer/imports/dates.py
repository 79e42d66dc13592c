"""Dates as sites, people and spreadsheets write them. Which number is the day is never guessed."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache

from peer.imports.tables import is_number, number

_CLOCK = re.compile(
    r"[T ,]+(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([AP]M)? ?(?:Z|UTC|GMT)?([+-]\d\d:?\d\d)?"
    r"(?P<year> \d{4})?$"  # as in `Sat Mar 4 00:00:00 2017`
)
_WEEKDAY = re.compile(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? ")
_NAMED_MONTHS = ("%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%d %b %y")
_DAY_FIRST = ("%Y %m %d", "%d %m %Y", "%d %m %y", *_NAMED_MONTHS)
_MONTH_FIRST = ("%Y %m %d", "%m %d %Y", "%m %d %y", *_NAMED_MONTHS)
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d{1,20})?")  # 1954 to 2091
_SERIAL_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_SMALLEST_UNIX_TIME = 1e8  # 1973; smaller numbers are years, 20240131 or a spreadsheet's days

# What a cell means if the day comes first, and if the month does.
Meanings = tuple[datetime | None, datetime | None]


def meanings(text: str) -> Meanings:
    """A time with no zone is UTC."""
    try:
        if ":" not in text and is_number(text) and number(text) >= _SMALLEST_UNIX_TIME:
            moment = datetime.fromtimestamp(number(text), UTC)
        else:
            moment = datetime.fromisoformat(text.upper())
    except ValueError, OverflowError, OSError:
        return _spelled(" ".join(text.upper().split())[:80])
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return moment, moment


def cell_meanings(text: str) -> Meanings:
    """In a column that is known to hold dates, a number may also be a spreadsheet's days."""
    if _SERIAL.fullmatch(text):
        moment = _SERIAL_ZERO + timedelta(seconds=round(number(text) * 86400))
        return moment, moment
    return meanings(text)


def _spelled(text: str) -> Meanings:
    clock = _CLOCK.search(text)
    if not clock:
        return _days(text)
    when = _time_of_day(*clock.groups()[:5])
    if when is None:
        return None, None
    one, other = _days(text[: clock.start()] + (clock["year"] or ""))
    return one and datetime.combine(one, when), other and datetime.combine(other, when)


@lru_cache(4096)
def _time_of_day(
    hours: str, minutes: str, seconds: str | None, half: str | None, zone: str | None
) -> time | None:
    hour = int(hours)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "PM" else 0)
    second, microsecond = divmod(round(number(seconds or "0") * 1e6), 10**6)
    try:
        offset = datetime.strptime(zone, "%z").tzinfo if zone else UTC
        return time(hour, int(minutes), second, microsecond, offset)
    except ValueError:
        return None


@lru_cache(4096)  # a history has many rows to a day, and strptime is slow
def _days(text: str) -> Meanings:
    day = " ".join(re.split(r"[ ,./-]+", _WEEKDAY.sub("", text)))
    return _day(day, _DAY_FIRST), _day(day, _MONTH_FIRST)


def _day(text: str, formats: Sequence[str]) -> datetime | None:
    for spelling in formats:
        with suppress(ValueError):
            return datetime.strptime(text, spelling).replace(tzinfo=UTC)
    return None


class Calendar:
    """How one file writes its dates. `25/1/2024` anywhere in it shows what `1/2/2024` means."""

    def __init__(self, cells: Iterable[Meanings]) -> None:
        shown = {0 if one else 1 for one, other in cells if (one is None) != (other is None)}
        self._orders = shown if len(shown) == 1 else {0, 1}

    def possible(self, cell: Meanings) -> list[datetime]:
        """None if it is no date, and two if the file does not show which is meant."""
        one, other = cell
        if one and other and one != other:
            return [moment for order, moment in enumerate((one, other)) if order in self._orders]
        only = one or other
        return [only] if only else []


def readings(
    cells: Sequence[tuple[int, str]], read: Callable[[str], Meanings] = meanings
) -> list[list[float]]:
    """The Unix times of (line, text) cells: two lists if day and month could be either way round.

    A ValueError carries the line and the fault.
    """
    meant = [read(text) for _, text in cells]
    calendar = Calendar(meant)
    possible = [calendar.possible(cell) for cell in meant]
    for (line, text), moments in zip(cells, possible, strict=True):
        if not moments:
            raise ValueError(line, unreadable(text))
    one, other = ([moments[at].timestamp() for moments in possible] for at in (0, -1))
    return [one] if one == other else [one, other]


def unreadable(text: str) -> str:
    return f"{text[:40]!r} is not a date: write it as 2024-01-31 18:30"


def ambiguity(text: str) -> str:
    return f"{text[:40]!r} could have the day or the month first: write dates as 2024-01-31"
