"""Last.fm's scrobbles. The site has no export of its own: these are its users' tools' layouts."""

import re
from collections.abc import Sequence

from peer.imports.layout import Entry, Layout
from peer.imports.sheet import Record, whole

_TIME = re.compile(r"\d\d?[ -][a-z]{3}[ -]\d{4},? \d\d?:\d\d", re.IGNORECASE)


def _entry(row: Record) -> Entry:
    # A spreadsheet may have rounded the Unix time to 1.67E+09.
    time = whole(row.get("uts")) or row.get("utctime", "date")
    return Entry(row.get("artist"), date=time, domain="music")


def _header_for(cells: Sequence[str]) -> Sequence[str] | None:
    if len(cells) >= 4 and not any(cells[4:]) and _TIME.fullmatch(cells[3]):
        return "artist", "album", "track", "utc_time"
    return None


LAYOUTS = [
    Layout(
        "lastfm", ("uts|utctime", "artist", "track"), _entry, plays=True, header_for=_header_for
    ),
    Layout("lastfm", ("artist", "album", "track", "date"), _entry, plays=True, nothing_else=True),
]
