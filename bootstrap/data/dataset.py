"""Everybody's ratings, as one sparse matrix with a row for each user."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from peer.items.described import Described
from peer.items.domains import FILMS, prefix
from peer.profile import STEPS_PER_STAR, Floats, Ints, Keys, Profile, keys_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Codes = NDArray[np.int32]
Mask = NDArray[np.bool_]

DAY = 86_400  # seconds


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """User u rated `columns[indptr[u]:indptr[u + 1]]`, which ascend and index `items`.

    Ids are the data set's own, after the domain's prefix. They are in numeric order if all are
    numbers, else as they first appear. `described` holds every titled item, rated or not.
    `values`, `arrival` and `times` are parallel to `columns`.
    """

    name: str
    users: list[str]
    items: list[str]
    indptr: NDArray[np.int64]
    columns: Codes
    values: Floats  # stars
    described: list[Described]
    arrival: Codes  # which row of the table each rating was
    times: Floats | None = None  # Unix seconds, or 0 for a rating that has no time
    ordered: bool = False  # whether the rows' order stands for time, where there are no times
    seed: int = 0  # of the shuffle that breaks ties in time
    domain: str = FILMS

    @classmethod
    def from_ratings(
        cls,
        name: str,
        ratings: Mapping[str, Mapping[str, float]],
        described: Iterable[Described] = (),
        times: Mapping[str, Mapping[str, float]] | None = None,
        domain: str = FILMS,
    ) -> Self:
        """From stars, and times, by user and item. The ids already have the domain's prefix."""
        items: dict[str, int] = {}
        columns = [items.setdefault(item, len(items)) for own in ratings.values() for item in own]
        seconds = None
        if times is not None:
            seconds = [times[user].get(item, 0) for user, own in ratings.items() for item in own]
        dataset = cls.from_rows(
            name,
            list(ratings),
            list(items),
            np.arange(len(ratings), dtype=np.int32).repeat([len(own) for own in ratings.values()]),
            np.array(columns, np.int32),
            np.array([value for own in ratings.values() for value in own.values()], float),
            described,
            None if seconds is None else np.array(seconds, float),
        )
        return replace(dataset, domain=domain)

    @classmethod
    def from_rows(
        cls,
        name: str,
        users: list[str],
        items: list[str],
        rows: Codes,
        columns: Codes,
        values: Floats,
        described: Iterable[Described] = (),
        times: Floats | None = None,
    ) -> Self:
        """From ratings in any order, as indices into `users` and `items`.

        Of two for one user and item the later wins: by time, and then by row.
        """
        users, rows = _in_order(users, rows)
        items, columns = _in_order(items, columns)
        if times is not None and not times.any():
            times = None
        arrival = np.arange(len(rows), dtype=np.int32)
        kept: slice | NDArray[np.intp] = slice(None)  # a large table is often in order already
        if not _ascend(rows, columns):
            kept = _latest(rows.astype(np.int64) * len(items) + columns, times)
        return cls(
            name,
            users,
            items,
            rows[kept].searchsorted(np.arange(len(users) + 1, dtype=np.int32)),
            columns[kept],
            values[kept],
            list(described),
            arrival[kept],
            None if times is None else times[kept],
        )

    @property
    def rows(self) -> Codes:
        """For each rating, the index of its user."""
        return np.arange(len(self.users), dtype=np.int32).repeat(np.diff(self.indptr))

    @cached_property
    def keys(self) -> Keys:
        """For each item, its key in profiles."""
        return keys_of(self.items, self.domain)

    @cached_property
    def days(self) -> Ints:
        """For each rating, its day in UTC, counted from 1970. 0 if it has none."""
        if self.times is None:
            return np.zeros(len(self.values), np.int32)
        return (self.times // DAY).astype(np.int32)

    @cached_property
    def order(self) -> Ints:
        """For each rating, its place in its user's order, from 1. All 0 if no order is known.

        Ratings that have no time come before those that have.
        """
        order = np.zeros(len(self.values), np.int32)
        rows = self.rows
        if self.times is not None:
            by_time = np.lexsort((_lots(rows, self.columns, self.seed), self.times, rows))
        elif self.ordered:
            by_time = np.lexsort((self.arrival, rows))
        else:
            return order
        order[by_time] = np.arange(1, len(order) + 1) - self.indptr[rows]
        return order

    def ratings(self, user_index: int) -> dict[str, float]:
        own = self._of(user_index)
        items = [self.items[column] for column in self.columns[own].tolist()]
        return dict(zip(items, self.values[own].tolist(), strict=True))

    def history(self, user_index: int) -> dict[str, int]:
        """The user's items, earliest first, each with its day or 0. Empty if no order is known."""
        own = self._of(user_index)
        places = zip(*(a[own].tolist() for a in (self.order, self.columns, self.days)), strict=True)
        return {self.items[column]: day for place, column, day in sorted(places) if place}

    def profiles(self) -> list[Profile]:
        known = {description.item: description for description in self.described}
        named = {
            key: known.get(item) or Described(item)
            for key, item in zip(self.keys.tolist(), self.items, strict=True)
            if key < 0
        }
        keys, days, order = self.keys[self.columns], self.days, self.order
        steps = np.rint(self.values * STEPS_PER_STAR).astype(np.uint8)
        if (np.diff(self.keys) < 0).any():
            by_key = np.lexsort((keys, self.rows))
            keys, steps, days, order = keys[by_key], steps[by_key], days[by_key], order[by_key]
        profiles = []
        for start, end in pairwise(self.indptr.tolist()):
            own = slice(start, end)
            hashed = keys[start : start + keys[own].searchsorted(0)].tolist()
            names = {key: named[key] for key in hashed}
            profiles.append(
                Profile(keys[own], steps[own], names, days[own], order[own], self.domain)
            )
        return profiles

    def matrix(self, kind: type[float | np.float32] = float) -> csr_array:
        """Users by items, in stars. A copy, which the caller may change."""
        from scipy.sparse import csr_array  # slow to import

        shape = len(self.users), len(self.items)
        arrays = self.values.astype(kind), self.columns.copy(), self.indptr.astype(np.int32)
        return csr_array(arrays, shape=shape)

    def in_domain(self, domain: str) -> Self:
        """A data set that has its own ids, as one of that domain."""
        start = prefix(domain)
        if not start:
            return replace(self, domain=domain)
        return replace(
            self,
            domain=domain,
            items=[start + item for item in self.items],
            described=[known._replace(item=start + known.item) for known in self.described],
        )

    def in_row_order(self) -> Self:
        """With the order of the rows standing for time, unless there are real times."""
        return replace(self, ordered=True)

    def shuffled(self, seed: int) -> Self:
        """With ties in time broken another way."""
        return replace(self, seed=seed)

    def without(self, mask: Mask) -> Self:
        """Less the marked ratings. Users and items stay, and the rest keep their order."""
        kept = ~mask
        return replace(
            self,
            indptr=np.concatenate([[0], kept.cumsum()])[self.indptr],
            columns=self.columns[kept],
            values=self.values[kept],
            arrival=self.arrival[kept],
            times=None if self.times is None else self.times[kept],
        )

    def first(self, n: int) -> Self:
        """The first n users, or all if there are fewer. The items stay as they are."""
        indptr = self.indptr[: n + 1]
        own = slice(indptr[-1])
        return replace(
            self,
            users=self.users[:n],
            indptr=indptr,
            columns=self.columns[own].copy(),
            values=self.values[own].copy(),
            arrival=self.arrival[own].copy(),
            times=None if self.times is None else self.times[own].copy(),
        )

    def all_but_one(self, rng: np.random.Generator) -> tuple[Self, list[tuple[str, float] | None]]:
        """A training set, and the rating hidden from each user who has more than one."""
        sizes = np.diff(self.indptr)
        tested = sizes > 1
        places = self.indptr[:-1][tested] + rng.integers(sizes[tested])
        hidden: list[tuple[str, float] | None] = [None] * len(self.users)
        for user, place in zip(np.flatnonzero(tested).tolist(), places.tolist(), strict=True):
            hidden[user] = self.items[self.columns[place]], float(self.values[place])
        mask = np.zeros(len(self.values), np.bool_)
        mask[places] = True
        return self.without(mask), hidden

    def _of(self, user_index: int) -> slice:
        return slice(self.indptr[user_index], self.indptr[user_index + 1])


def _in_order(ids: list[str], codes: Codes) -> tuple[list[str], Codes]:
    """The ids in numeric order if they are all numbers, and the codes changed to match."""
    if not all(map(str.isdecimal, ids)):
        return ids, codes
    order = sorted(range(len(ids)), key=lambda code: int(ids[code]))
    if order == list(range(len(ids))):
        return ids, codes
    return [ids[code] for code in order], np.argsort(order).astype(np.int32)[codes]


def _ascend(rows: Codes, columns: Codes) -> bool:
    within = (rows[1:] == rows[:-1]) & (columns[1:] > columns[:-1])
    return bool((within | (rows[1:] > rows[:-1])).all())


def _latest(pairs: NDArray[np.int64], times: Floats | None) -> NDArray[np.intp]:
    """For each distinct pair, in ascending order, the place of its latest row."""
    order = pairs.argsort(kind="stable")
    last = np.ones(len(pairs), np.bool_)
    last[:-1] = np.diff(pairs[order]) != 0
    if times is not None and not last.all():  # a slower sort, which most tables do not need
        order = np.lexsort((times, pairs))
    return order[last]


def _lots(rows: Codes, columns: Codes, seed: int) -> NDArray[np.uint64]:
    """A random number for each user and item, by SplitMix64's mixer.

    A generator would not do: its draws would shift when other ratings are taken out.
    """
    lots = (rows.astype(np.int64) << 32 | columns).astype(np.uint64)
    lots += np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        lots ^= lots >> np.uint64(shift)
        lots *= np.uint64(factor)
    return lots
