"""Netflix's viewing history: a title and a day. An episode is `Series: Season 2: Its name`."""

import re

from peer.imports.layout import Entry, Layout
from peer.imports.sheet import Record

_SEASON = (
    "season|series|staffel|saison|temporada|stagione|seizoen|sezon|säsong|sesong|sæson|kausi"
    "|part|parte|partie|teil|deel|volume|vol\\.|volumen|book|collection|chapter|シーズン"
)
_ONLY_SEASON = "limited series|mini-?s[eé]rie|serie limitada|specials"
_EPISODE = "episode|episodio|episódio|épisode|folge|aflevering|odcinek|avsnitt"
# A colon alone makes no series: `Mission: Impossible` and `John Wick: Chapter 2` are films.
_SERIES = re.compile(
    rf"(.+?): (?:(?:(?:{_SEASON}) ?\w+|\d+\.? (?:{_SEASON})|{_ONLY_SEASON}|\1(?: \d+)?): "
    rf"|(?:{_EPISODE}) \d+(?:$|: ))",
    re.IGNORECASE,
)
_LONGEST = 400  # what is searched of a title, so that the time for one is bounded


def _entry(row: Record) -> Entry:
    title = " ".join(row.get("title").replace("\u00a0:", ":").split())
    if title.startswith(":"):
        raise ValueError("Netflix no longer names it")
    if series := _SERIES.match(title[:_LONGEST]):
        return Entry(series[1], date=row.get("date"), domain="series", unrated="seen")
    return Entry(title, date=row.get("date"), unrated="seen")


LAYOUTS = [Layout("netflix", ("title", "date"), _entry, newest_first=True, nothing_else=True)]
