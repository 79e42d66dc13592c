"""Several profiles end to end, so that one numpy call serves them all."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peer.profile import EMPTY, Aliased, Flags, Floats, Ints, Keys, Profile


class Stack:
    def __init__(self, profiles: Sequence[Profile]) -> None:
        self.profiles = profiles

    def __len__(self) -> int:
        return len(self.profiles)

    @cached_property
    def keys(self) -> Keys:
        return np.frombuffer(b"".join([p.key_bytes for p in self.profiles]), np.int64)

    @cached_property
    def steps(self) -> NDArray[np.uint8]:
        return np.frombuffer(b"".join([p.step_bytes for p in self.profiles]), np.uint8)

    @cached_property
    def seen(self) -> Flags:
        return np.concatenate([p.seen for p in self.profiles] or [EMPTY.seen])

    @cached_property
    def days(self) -> Ints:
        return np.concatenate([p.days for p in self.profiles] or [EMPTY.days])

    @cached_property
    def order(self) -> Ints:
        return np.concatenate([p.order for p in self.profiles] or [EMPTY.order])

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.array([len(p.step_bytes) for p in self.profiles], np.intp)

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """For each rating, the position of its profile."""
        return np.arange(len(self)).repeat(self.sizes)

    @cached_property
    def hashed(self) -> NDArray[np.intp]:
        """The places of the keys that are hashes."""
        return (self.keys < 0).nonzero()[0]

    @cached_property
    def norms(self) -> Floats:
        return np.array([p.norm for p in self.profiles])

    @cached_property
    def aliases(self) -> Aliased:
        """With the places counted through the whole stack, and so not in order of hash."""
        each = [p.aliases for p in self.profiles]
        starts = (self.sizes.cumsum() - self.sizes).tolist()
        return Aliased(
            np.concatenate([EMPTY.keys, *(one.hashes for one in each)]),
            np.concatenate(
                [EMPTY.keys, *(a.places + at for a, at in zip(each, starts, strict=True))]
            ),
        )

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.add.accumulate(self.sizes) - self.sizes

    def totals(self, values: NDArray[np.integer] | Flags) -> NDArray[np.int64]:
        """Each profile's sum of one whole number a rating: exact, whatever else is stacked."""
        sizes = self.sizes
        if np.count_nonzero(sizes) == len(sizes):
            return np.add.reduceat(values, self._starts, dtype=np.int64)
        totals = np.zeros(len(sizes), np.int64)  # `reduceat` cannot sum nothing
        totals[sizes > 0] = np.add.reduceat(values, self._starts[sizes > 0], dtype=np.int64)
        return totals
