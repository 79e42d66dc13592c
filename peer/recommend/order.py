"""Order votes: each of the owner's items votes for what the neighbours have near it in time."""

from functools import cached_property

import numpy as np

from peer.profile import Floats
from peer.recommend.tally import Table

REACH = 40  # places


class OrderVotes:
    def __init__(
        self, table: Table, leads: Floats, *, earlier: float, spread: float, rarity: float
    ) -> None:
        """`leads` weighs each item of the owner's taste, and one that n neighbours have is
        divided by 1 + n to the power `rarity`. A vote falls to a quarter over `spread` places. One
        for an earlier item counts `earlier` times one for a later.
        """
        self._panel = panel = table.panel
        columns, found = panel.locate(table.evidence.taste.keys)
        by_item = np.zeros(len(panel.keys))
        by_item[columns[found]] = leads[found] / (1 + panel.holders[columns[found]]) ** rarity
        self._shared = np.flatnonzero((by_item > 0)[panel.columns] & (panel.stack.order > 0))
        self._leads = by_item[panel.columns[self._shared]]
        fading = (1 + np.arange(REACH) / spread) ** -2
        self._kernel = np.concatenate([earlier * fading[::-1], [0], fading])

    @cached_property
    def votes(self) -> Floats:
        """For each of the neighbours' ratings."""
        stack = self._panel.stack
        if not self._leads.any():
            return np.zeros(len(stack.keys))
        # All histories lie on one line, out of each other's reach, for one convolution.
        spans = stack.sizes + REACH
        spots = (spans.cumsum() - spans)[stack.rows] + stack.order + REACH
        line = np.zeros(spans.sum() + REACH + 1)
        line[spots[self._shared]] = self._leads
        votes = np.convolve(line, self._kernel, "same")[spots]
        return np.asarray(votes * (stack.order > 0) * self._panel.trust)

    def source(self, cell: int) -> tuple[int, bool]:
        """The key of the owner's item that gave a rating most, and whether the rating is later."""
        stack, shared = self._panel.stack, self._shared
        gaps = stack.order[cell] - stack.order[shared]
        near = np.flatnonzero((stack.rows[shared] == stack.rows[cell]) & (abs(gaps) <= REACH))
        best = near[(self._leads[near] * self._kernel[gaps[near] + REACH]).argmax()]
        return int(stack.keys[shared[best]]), bool(gaps[best] > 0)
