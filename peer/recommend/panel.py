"""What the counted neighbours and the edition hold, apart from anybody's taste.

The owner's rating changes none of it, so whatever is worked out from a panel alone is `remembered`.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from peer.profile import EMPTY, STEPS_PER_STAR, Flags, Floats, Indices, Keys, Profile, locate
from peer.recommend.communities import Communities
from peer.stack import Stack


class Panel:
    """The neighbours' ratings, each with a column: one for each item, the edition's first."""

    def __init__(
        self,
        profiles: Sequence[Profile],
        weights: Sequence[float],
        communities: Communities | None,
        liked: float,
        today: int,
    ) -> None:
        self.stack = stack = Stack(profiles)
        self.weights = np.array(weights, float)
        self.communities, self.today = communities, today
        published = communities.keys if communities else EMPTY.keys
        columns, found = locate(published, stack.keys)
        others, places = np.unique(stack.keys[~found], return_inverse=True)
        columns[~found] = len(published) + places
        self.published = len(published)
        self.keys: Keys = np.concatenate([published, others])  # each of the two parts ascends
        self.columns: Indices = columns  # for each rating
        self.liked: Flags = stack.steps >= liked * STEPS_PER_STAR

    def locate(self, keys: Keys) -> tuple[Indices, Flags]:
        """Each item's column, and whether it has one."""
        columns, is_published = locate(self.keys[: self.published], keys)
        places, is_other = locate(self.keys[self.published :], keys)
        return np.where(is_other, self.published + places, columns), is_published | is_other

    def marking(self, keys: Keys) -> Flags:
        """For each column, whether its item is among these."""
        columns, found = self.locate(keys)
        marked = np.zeros(len(self.keys), np.bool_)
        marked[columns[found]] = True
        return marked

    def total(self, values: Floats) -> Floats:
        """For each item, the sum of one value a rating."""
        return np.bincount(self.columns, values, len(self.keys)).astype(float, copy=False)

    @cached_property
    def trust(self) -> Floats:
        """For each rating, its neighbour's weight."""
        return np.asarray(self.weights[self.stack.rows])

    @cached_property
    def holders(self) -> Floats:
        return self.total(self.trust)

    @cached_property
    def approval(self) -> Floats:
        """What an item keeps of its score: all if half its raters liked it, and none if none did.

        The edition speaks only as far as less than one whole neighbour has the item.
        """
        likes, raters = self.total(self.trust * self.liked), self.holders.copy()
        if self.communities:
            missing = (1 - raters[: self.published]).clip(0)
            likes[: self.published] += missing * self.communities.items.approval / 100
            raters[: self.published] += missing
        return np.asarray(np.minimum(2 * likes / raters.clip(1e-12), 1))
