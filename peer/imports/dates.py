"""A column of dates, as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from peer.imports.tables import is_number, number

_CLOCK = re.compile(
    r"[T ,]+(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([AP]M)? ?(?:Z|UTC|GMT)?([+-]\d\d:?\d\d)?$"
)
_NAMED_MONTHS = ("%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%d %b %y")
_DAY_FIRST = ("%Y %m %d", "%d %m %Y", "%d %m %y", *_NAMED_MONTHS)
_MONTH_FIRST = ("%Y %m %d", "%m %d %Y", "%m %d %y", *_NAMED_MONTHS)
_SMALLEST_UNIX_TIME = 1e8  # 1973; smaller numbers are years, 20240131 or a spreadsheet's days


def readings(cells: Sequence[tuple[int, str]]) -> list[list[float]]:
    """The Unix times of (line, text) cells: two lists if day and month could be either way round.

    A time with no zone is UTC. A ValueError carries the line and the fault.
    """
    found: list[list[float]] = []
    faults = []
    for formats in (_DAY_FIRST, _MONTH_FIRST):
        times = []
        for line, text in cells:
            try:
                times.append(_time(text, formats))
            except (ValueError, OverflowError):
                faults.append((line, f"{text[:40]!r} is not a date: write it as 2024-01-31 18:30"))
                break
        if len(times) == len(cells) and times not in found:
            found.append(times)
    if not found:
        raise ValueError(*max(faults))
    return found


def _time(text: str, formats: Sequence[str]) -> float:
    if is_number(text) and number(text) >= _SMALLEST_UNIX_TIME:
        return number(text)
    text = " ".join(text.upper().split())
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _spelled(text, formats)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _spelled(text: str, formats: Sequence[str]) -> datetime:
    since_midnight, zone = timedelta(), None
    if clock := _CLOCK.search(text):
        hours, minutes, seconds = int(clock[1]), int(clock[2]), number(clock[3] or "0")
        if hours > 23 or minutes > 59:
            raise ValueError(text)
        if clock[4]:
            hours = hours % 12 + 12 * (clock[4] == "PM")
        since_midnight = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        zone = datetime.strptime(clock[5], "%z").tzinfo if clock[5] else None
        text = text[: clock.start()]
    day = " ".join(re.split(r"[ ,./-]+", text))
    for layout in formats:
        with suppress(ValueError):
            return datetime.strptime(day, layout).replace(tzinfo=zone) + since_midnight
    raise ValueError(text)


def ambiguity(text: str) -> str:
    return f"{text!r} could have the day or the month first: write dates as 2024-01-31"
