"""Everybody's ratings, as one sparse matrix with a row for each user."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from peer.items.described import Described
from peer.profile import STEPS_PER_STAR, Floats, Profile, keys_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Codes = NDArray[np.int32]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """User u rated `columns[indptr[u]:indptr[u + 1]]`, which ascend and index `items`.

    Ids are the data set's own, in numeric order if all are numbers, else as they first appear.
    `values` are stars. `described` holds every titled item, rated or not.
    """

    name: str
    users: list[str]
    items: list[str]
    indptr: NDArray[np.int64]
    columns: Codes
    values: Floats
    described: list[Described]

    @classmethod
    def from_ratings(
        cls,
        name: str,
        ratings: Mapping[str, Mapping[str, float]],
        described: Iterable[Described] = (),
    ) -> Self:
        items: dict[str, int] = {}
        columns = [items.setdefault(item, len(items)) for own in ratings.values() for item in own]
        return cls.from_rows(
            name,
            list(ratings),
            list(items),
            np.arange(len(ratings), dtype=np.int32).repeat([len(own) for own in ratings.values()]),
            np.array(columns, np.int32),
            np.array([value for own in ratings.values() for value in own.values()], float),
            described,
        )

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
    ) -> Self:
        """From ratings in any order, as indices into `users` and `items`. The later of two wins."""
        users, rows = _in_order(users, rows)
        items, columns = _in_order(items, columns)
        pairs = rows.astype(np.int64) * len(items) + columns
        order = pairs.argsort(kind="stable")
        pairs.sort(kind="stable")
        last = np.ones(len(pairs), np.bool_)
        last[:-1] = pairs[:-1] != pairs[1:]
        order = order[last]
        indptr = rows[order].searchsorted(np.arange(len(users) + 1, dtype=np.int32))
        return cls(name, users, items, indptr, columns[order], values[order], list(described))

    @property
    def rows(self) -> Codes:
        """For each rating, the index of its user."""
        return np.arange(len(self.users), dtype=np.int32).repeat(np.diff(self.indptr))

    def ratings(self, user_index: int) -> dict[str, float]:
        own = slice(self.indptr[user_index], self.indptr[user_index + 1])
        items = [self.items[column] for column in self.columns[own].tolist()]
        return dict(zip(items, self.values[own].tolist(), strict=True))

    def profiles(self) -> list[Profile]:
        item_keys = keys_of(self.items)
        known = {description.item: description for description in self.described}
        named = {
            key: known.get(item) or Described(item)
            for key, item in zip(item_keys.tolist(), self.items, strict=True)
            if key < 0
        }
        keys = item_keys[self.columns]
        steps = np.rint(self.values * STEPS_PER_STAR).astype(np.uint8)
        if (np.diff(item_keys) < 0).any():
            order = np.lexsort((keys, self.rows))
            keys, steps = keys[order], steps[order]
        profiles = []
        for start, end in pairwise(self.indptr.tolist()):
            own = keys[start:end]
            hashed = own[: own.searchsorted(0)].tolist()
            profiles.append(Profile(own, steps[start:end], {key: named[key] for key in hashed}))
        return profiles

    def matrix(self) -> "csr_array":
        """Users by items, in stars. A copy, which the caller may change."""
        from scipy.sparse import csr_array  # slow to import

        shape = len(self.users), len(self.items)
        return csr_array((self.values, self.columns, self.indptr), shape=shape, copy=True)

    def first(self, n: int) -> Self:
        """The first n users, or all if there are fewer. The items stay as they are."""
        indptr = self.indptr[: n + 1].copy()
        return replace(
            self,
            users=self.users[:n],
            indptr=indptr,
            columns=self.columns[: indptr[-1]].copy(),
            values=self.values[: indptr[-1]].copy(),
        )

    def all_but_one(self, rng: np.random.Generator) -> tuple[Self, list[tuple[str, float] | None]]:
        """A training set, and the rating hidden from each user who has more than one."""
        sizes = np.diff(self.indptr)
        tested = sizes > 1
        places = self.indptr[:-1][tested] + rng.integers(sizes[tested])
        hidden: list[tuple[str, float] | None] = [None] * len(self.users)
        for user, place in zip(np.flatnonzero(tested).tolist(), places.tolist(), strict=True):
            hidden[user] = self.items[self.columns[place]], float(self.values[place])
        training = replace(
            self,
            indptr=np.concatenate([[0], (sizes - tested).cumsum()]),
            columns=np.delete(self.columns, places),
            values=np.delete(self.values, places),
        )
        return training, hidden


def _in_order(ids: list[str], codes: Codes) -> tuple[list[str], Codes]:
    """The ids in numeric order if they are all numbers, and the codes changed to match."""
    if not all(map(str.isdecimal, ids)):
        return ids, codes
    order = sorted(range(len(ids)), key=lambda code: int(ids[code]))
    return [ids[code] for code in order], np.argsort(order).astype(np.int32)[codes]
