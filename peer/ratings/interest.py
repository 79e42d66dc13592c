"""Interest from behaviour: FRAC's equation 1 turns a log of visits into ratings."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec.structs import force_setattr, replace

from peer import limits
from peer.items.described import ItemId
from peer.items.domains import FILMS, Domain

MAX_VISITS = 100_000  # the longest log that a peer keeps
_YEAR_2100 = 4_102_444_800
_LEAST, _MOST = 1, 7  # the range of equation 1

_Links = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Visit(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One visit or, with `first`, a span of `count` visits from then until `time`.

    Once made, `time` is in Unix seconds and `favourite` is folded into `favorite`.
    """

    item: ItemId
    time: float | Annotated[datetime, msgspec.Meta(tz=True)]
    seconds: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 0.0
    size: Annotated[float, msgspec.Meta(ge=1e-6, le=1e15)] = 1.0  # in any one unit
    favorite: bool = False
    links_followed: _Links = 0
    links_offered: _Links = 0
    favourite: bool = False
    domain: Domain = FILMS
    count: Annotated[int, msgspec.Meta(ge=1, le=10**9)] = 1
    first: Annotated[float, msgspec.Meta(ge=0)] | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "time", round(self.timestamp, 6))  # all that a date can hold
        force_setattr(self, "favorite", self.favorite or self.favourite)
        force_setattr(self, "favourite", False)
        if not 0 <= self.timestamp <= _YEAR_2100:
            raise ValueError("time must lie between 1970 and 2100, in seconds and not milliseconds")
        if self.links_followed > self.links_offered:
            raise ValueError("links_followed must not exceed links_offered")
        if self.start > self.timestamp:
            raise ValueError("first must not lie after time")

    @property
    def start(self) -> float:
        return self.timestamp if self.first is None else self.first

    @property
    def timestamp(self) -> float:
        return self.time.timestamp() if isinstance(self.time, datetime) else float(self.time)


def joined(visits: Iterable[Visit]) -> tuple[Visit, ...]:
    """Each visit once. Spans of one item that overlap count the same plays, so the fuller stays."""
    log = dict.fromkeys(visits)
    spans = sorted((v for v in log if v.first is not None), key=lambda v: (v.item, v.start))
    kept: list[Visit] = []
    for span in spans:
        if kept and kept[-1].item == span.item and span.start <= kept[-1].timestamp:
            last = kept[-1]
            time, count = max(last.timestamp, span.timestamp), max(last.count, span.count)
            favorite = last.favorite or span.favorite
            kept[-1] = replace(last, time=time, count=count, favorite=favorite)
        else:
            kept.append(span)
    return (*(visit for visit in log if visit.first is None), *kept)


def interest(visits: Iterable[Visit], now: float) -> dict[str, float]:
    """A rating for each visited item: 1 + 2·favourite + recent + 2·frequency·duration + links.

    The terms compare an item with the others in the log, so each domain has a log of its own.
    """
    logs: dict[str, list[Visit]] = defaultdict(list)
    for visit in dict.fromkeys(visits):
        logs[visit.item].append(visit)
    if not logs:
        return {}
    start = min(visit.start for log in logs.values() for visit in log)
    durations = {item: max(v.seconds / v.size for v in log) for item, log in logs.items()}
    counts = {item: sum(visit.count for visit in log) for item, log in logs.items()}
    most_visits, longest = max(counts.values()), max(durations.values())
    ratings = {}
    for item, log in logs.items():
        last = max(visit.timestamp for visit in log)
        recent = 1.0 if last >= now else (last - start) / (now - start)
        frequency = counts[item] / most_visits
        duration = durations[item] / longest if longest else 0.0
        offered = sum(visit.links_offered for visit in log)
        links = sum(visit.links_followed for visit in log) / offered if offered else 0.0
        favorite = any(visit.favorite for visit in log)
        score = 1 + 2 * favorite + recent + 2 * frequency * duration + links
        share = (score - _LEAST) / (_MOST - _LEAST)
        ratings[item] = round(
            limits.MIN_RATING + share * (limits.MAX_RATING - limits.MIN_RATING), 2
        )
    return ratings
