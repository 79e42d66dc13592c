"""EASE (Steck, 2019) on everybody's ratings: the central recommender to measure a peer against."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bootstrap.frac.links import gram, precision

Scorer = Callable[[sparse.csr_array], NDArray[np.float32]]  # from users' rows to their scores

MAX_DECOMPOSED = 4000  # users or items; beyond, one inverse for each λ is quicker
MAX_INVERTED = 16_000  # items: a gigabyte


class Ease:
    def __init__(self, has: sparse.csr_array) -> None:
        """`has` is users × items, of zeros and ones."""
        self._has = has
        self._common = np.flatnonzero(has.sum(axis=0) > 1)
        self._spectrum = _decomposed(has) if min(has.shape) <= MAX_DECOMPOSED else None

    @property
    def is_feasible(self) -> bool:
        return self.is_decomposed or len(self._common) <= MAX_INVERTED

    @property
    def is_decomposed(self) -> bool:
        return self._spectrum is not None

    def scorer(self, penalty: float) -> Scorer:
        """Scores are right for the items that a row lacks."""
        if self._spectrum is None:
            return self._inverted(penalty)
        values, axes = self._spectrum
        shrunk = axes / (values + penalty).astype(np.float32)
        spare = 1 - np.vecdot(shrunk, axes)
        return lambda rows: (rows @ shrunk) @ axes.T / spare

    def _inverted(self, penalty: float) -> Scorer:
        """Items with one rater are eliminated exactly (Schur), and only left unscored.

        That rater's row then counts for less, and stands in for such an item in a query.
        """
        has, common = self._has, self._common
        single = np.flatnonzero(has.sum(axis=0) == 1)
        shared, lone = has[:, common], has[:, single]
        spread = penalty + lone.sum(axis=1)
        inverse = precision(gram(sparse.diags_array(np.sqrt(penalty / spread)) @ shared), penalty)
        stand_ins = sparse.diags_array(1 / spread) @ shared

        def score(rows: sparse.csr_array) -> NDArray[np.float32]:
            query = rows[:, common] - rows[:, single] @ lone.T @ stand_ins
            scores = np.zeros(rows.shape, np.float32)
            scores[:, common] = query.astype(np.float32) @ inverse / -inverse.diagonal()
            return scores

        return score


class _Spectrum(NamedTuple):
    values: NDArray[np.float64]
    axes: NDArray[np.float32]


def _decomposed(has: sparse.csr_array) -> _Spectrum:
    """One eigendecomposition, of the smaller of XᵀX and XXᵀ, serves every λ."""
    if has.shape[1] > has.shape[0]:
        values, vectors = np.linalg.eigh((has @ has.T).toarray())
        return _Spectrum(values, (has.T @ vectors).astype(np.float32))
    values, vectors = np.linalg.eigh((has.T @ has).toarray())
    return _Spectrum(values, (vectors * np.sqrt(values.clip(0))).astype(np.float32))
