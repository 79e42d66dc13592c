"""Everyone's similarity to everyone, worked out once instead of at every exchange."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from peer.profile import Floats, Profile, Stack
from peer.recommend.similarity import resolve

MAX_REMEMBERED = 8000  # users: their table takes half a gigabyte


class ScoreTable:
    """A similarity that gives the named one's values, from a table where it can."""

    def __init__(self, name: str, profiles: list[Profile]) -> None:
        self.everyone = Stack(profiles)
        self._measure = resolve(name)
        remembered = profiles if len(profiles) <= MAX_REMEMBERED else []
        self._places = {profile: place for place, profile in enumerate(remembered)}
        self._rows: dict[Profile, Floats] = {}
        self._columns: WeakKeyDictionary[Stack, NDArray[np.intp]] = WeakKeyDictionary()

    def row(self, own: Profile) -> Floats:
        row = self._rows.get(own)
        if row is None:
            row = self._measure(own, self.everyone)
            if self._places:
                self._rows[own] = row
        return row

    def __call__(self, own: Profile, others: Stack) -> Floats:
        columns = self._columns.get(others)
        if columns is None:
            try:
                columns = np.array([self._places[profile] for profile in others.profiles], np.intp)
            except KeyError:  # an edited profile, or too many users
                return self._measure(own, others)
            if len(columns) > 1:
                self._columns[others] = columns
        return self.row(own)[columns]
