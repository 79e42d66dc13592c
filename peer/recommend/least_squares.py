"""EASE solved over a few hundred rows instead of everybody, for ridge and for the communities."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peer.profile import Floats

PENALTY = 100.0  # λ
PRIOR = 0.1  # the owner counts as also having this much of an average item, so nobody is empty
MAX_COLUMNS = 8192  # beyond the heaviest so many, an item adds only to its own rows' lengths


class Cells(NamedTuple):
    """Sparse rows, with at most one cell for a row and a column."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    values: Floats


@dataclass(frozen=True)
class Rows:
    """The matrix X: dense rows, which cover its first columns, and sparse ones."""

    dense: NDArray[np.float32]
    cells: Cells
    emphasis: Floats  # for each column, how much an error in it counts

    def fit(self, own: Floats) -> Floats:
        """The weights, dense rows first, under which the rows add up nearest to the owner's."""
        rows, columns, values = self.cells
        height, covered = int(rows.max(initial=-1)) + 1, self.dense.shape[1]
        mass = np.bincount(columns, values, len(own))
        target = (own + PRIOR * mass / (mass.sum() or 1)) * self.emphasis
        overlaps = (
            self.dense @ target[:covered].astype(np.float32),
            np.bincount(rows, values * target[columns], height),
        )
        lengths = (
            np.einsum("ij,ij,j->i", self.dense, self.dense, self.emphasis[:covered].astype("f4")),
            np.bincount(rows, values**2 * self.emphasis[columns], height),
        )
        block = self._block(np.sort(np.argsort(-mass, kind="stable")[:MAX_COLUMNS]), height)
        gram = (block @ block.T).astype(float)
        np.fill_diagonal(gram, np.concatenate(lengths) + PENALTY)
        return np.linalg.solve(gram, np.concatenate(overlaps))

    def blend(self, weights: Floats, worth: Floats | float = 1.0) -> Floats:
        """The weighted sum of the rows, in which each sparse cell counts `worth` times."""
        rows, columns, values = self.cells
        dense, sparse = np.split(weights, [len(self.dense)])
        total = np.zeros(len(self.emphasis))
        total[: self.dense.shape[1]] = dense.astype(np.float32) @ self.dense
        return total + np.bincount(columns, values * worth * sparse[rows], len(total))

    def _block(self, chosen: NDArray[np.intp], height: int) -> NDArray[np.float32]:
        """The chosen columns as one array for BLAS. Other cells fall into a spare last column."""
        rows, columns, values = self.cells
        places = np.full(len(self.emphasis), len(chosen))
        places[chosen] = np.arange(len(chosen))
        block = np.zeros((len(self.dense) + height, len(chosen) + 1), np.float32)
        covered = chosen[chosen < self.dense.shape[1]]
        block[: len(self.dense), : len(covered)] = self.dense[:, covered]
        block[rows + len(self.dense), places[columns]] = values
        block *= np.sqrt(np.append(self.emphasis[chosen], 0)).astype(np.float32)
        return block
