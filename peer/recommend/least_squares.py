"""EASE solved over a few hundred rows instead of everybody: the edition's and the neighbours'."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peer.profile import Floats, Indices

Block = NDArray[np.float32]

MAX_COLUMNS = 8192  # beyond the heaviest so many, an item adds only to its own rows' lengths


class Cells(NamedTuple):
    """Sparse rows, with at most one cell for a row and a column."""

    height: int
    rows: Indices
    columns: Indices
    values: Floats

    def times(self, vector: Floats) -> Floats:
        """Quickest for a vector that is mostly zeros, as one person's row is."""
        cells = np.flatnonzero((vector != 0).take(self.columns))
        products = self.values[cells] * vector[self.columns[cells]]
        return _sums(self.rows[cells], products, self.height)

    def lengths(self, emphasis: Floats) -> Floats:
        """Of the rows, squared."""
        return _sums(self.rows, self.values**2 * emphasis[self.columns], self.height)

    def block(self, chosen: Indices, width: int) -> Block:
        """The chosen columns × rows, as one array for BLAS."""
        places = np.full(width, len(chosen))  # other cells fall into a spare last line
        places[chosen] = np.arange(len(chosen))
        block = np.zeros((len(chosen) + 1, self.height), np.float32)
        block[places[self.columns], self.rows] = self.values
        return block[:-1]


@dataclass(frozen=True, eq=False)
class Basis:
    """The edition's rows, the dense ones first. All that depends on them alone is kept."""

    dense: Block
    cells: Cells
    emphasis: Floats  # for each column, how much an error in it counts

    @cached_property
    def mass(self) -> Floats:
        return _sums(self.cells.columns, self.cells.values, len(self.emphasis))

    @cached_property
    def head(self) -> Indices:
        return _heaviest(self.mass)

    @cached_property
    def block(self) -> Block:
        sparse = self.cells.block(self.head, len(self.emphasis))
        return np.hstack([self.dense[:, self.head].T, sparse])

    @cached_property
    def gram(self) -> Floats:
        dense = np.einsum("ij,ij,j->i", self.dense, self.dense, self.emphasis.astype(np.float32))
        lengths = np.append(dense, self.cells.lengths(self.emphasis))
        return _gram(self.block, self.emphasis[self.head], lengths)

    def leverage(self, penalty: float) -> Floats:
        """For each item, how much of itself the rows give back: from 0 to below 1."""
        inverse = np.linalg.inv(self.gram + penalty * np.eye(len(self.gram))).astype(np.float32)
        leverage = np.zeros(len(self.emphasis))
        leverage[self.head] = np.vecdot(self.block @ inverse, self.block)
        return leverage * self.emphasis

    def blend(self, weights: Floats) -> Floats:
        """The weighted sum of the rows."""
        _, rows, columns, values = self.cells
        dense, sparse = np.split(weights, [len(self.dense)])
        total = _sums(columns, values * sparse[rows], len(self.emphasis))
        return np.asarray(total + dense.astype(np.float32) @ self.dense)


_NONE = np.zeros(0, np.intp)
NO_BASIS = Basis(np.zeros((0, 0), np.float32), Cells(0, _NONE, _NONE, np.zeros(0)), np.zeros(0))


class Regression:
    """The basis's rows and some others. All that depends on no particular target is kept.

    The basis covers the first columns, and `emphasis` begins as its own does. `prior` is added to
    every target.
    """

    def __init__(self, basis: Basis, others: Cells, emphasis: Floats, prior: Floats) -> None:
        self.basis, self._others, self._emphasis = basis, others, emphasis
        held = _heaviest(np.bincount(others.columns, minlength=len(emphasis)))
        block = others.block(held, len(emphasis))
        _, here, there = np.intersect1d(held, basis.head, assume_unique=True, return_indices=True)
        across = (block[here].T * emphasis[held[here]].astype(np.float32)) @ basis.block[there]
        within = _gram(block, emphasis[held], others.lengths(emphasis))
        self._gram = np.block([[basis.gram, across.T], [across, within]])
        self._prior = self._overlaps(prior)

    def _overlaps(self, target: Floats) -> Floats:
        basis, target = self.basis, target * self._emphasis
        dense = basis.dense @ target[: len(basis.emphasis)].astype(np.float32)
        return np.concatenate([dense, basis.cells.times(target), self._others.times(target)])

    def fit(self, own: Floats, heights: Floats, penalty: float) -> tuple[Floats, Floats]:
        """The weights of the basis's rows and of the others, by which they add up nearest to `own`.

        Each of the others is first multiplied by its height.
        """
        published = len(self.basis.gram)
        scales = np.append(np.ones(published), heights)
        gram = self._gram * np.outer(scales, scales) + penalty * np.eye(len(scales))
        weights = np.linalg.solve(gram, (self._overlaps(own) + self._prior) * scales)
        return weights[:published], weights[published:]


def _sums(groups: Indices, values: Floats, count: int) -> Floats:
    return np.bincount(groups, values, count).astype(float, copy=False)


def _heaviest(mass: Floats | Indices) -> Indices:
    filled = np.flatnonzero(mass)
    if len(filled) <= MAX_COLUMNS:
        return filled
    return np.sort(np.argsort(-mass, kind="stable")[:MAX_COLUMNS])


def _gram(block: Block, emphasis: Floats, lengths: Floats) -> Floats:
    scaled = block * np.sqrt(emphasis, dtype=np.float32)[:, None]
    gram: Floats = (scaled.T @ scaled).astype(float)
    np.fill_diagonal(gram, lengths)
    return gram
