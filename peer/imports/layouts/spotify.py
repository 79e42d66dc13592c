"""Spotify's streaming history: the last year's, and the extended one."""

from peer.imports.layout import Entry, Layout
from peer.imports.sheet import Record
from peer.imports.tables import number

_SHORTEST_PLAY_MS = 30_000  # as Spotify itself counts a stream


def _entry(row: Record) -> Entry:
    artist = row.get("artistname", "mastermetadataalbumartistname")
    if not artist or artist == "Unknown Artist":
        raise ValueError("it names no artist")
    if number(row.get("msplayed")) < _SHORTEST_PLAY_MS:
        raise ValueError("it was played for less than 30 seconds")
    return Entry(artist, date=row.get("endtime", "ts"), domain="music")


_HEADER = ("endtime|ts", "artistname|mastermetadataalbumartistname", "msplayed")
LAYOUTS = [Layout("spotify", _HEADER, _entry, plays=True)]
