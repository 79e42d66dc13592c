"""Histories of plays, which are too long to keep one by one."""

from typing import NamedTuple


class Play(NamedTuple):
    """One row of a history, such as a scrobble."""

    title: str  # of the item that was played: in music, the artist's name
    time: float  # in Unix seconds
    domain: str = "music"
