"""EASE (Steck, 2019) on everybody's ratings: the central recommender to measure a peer against."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bootstrap.data.dataset import Dataset
from peer.profile import Floats

PENALTIES = (10, 20, 50, 100, 150, 200, 300, 400, 500, 700, 1000, 2000)
LOVED = 4.0
_BLOCK = 256  # users scored at once

Hidden = Sequence[tuple[str, float] | None]


class HitRates(NamedTuple):
    overall: float
    loved: float  # of the hidden items rated 4 or more; NaN if there are none


def hit_rates(
    train: Dataset, hidden: Hidden, penalties: Sequence[float] = PENALTIES, n: int = 10
) -> dict[float, HitRates]:
    """For each λ, the share of hidden items that are among their user's n best."""
    column_of = {item: column for column, item in enumerate(train.items)}
    tested = {user: pair for user, pair in enumerate(hidden) if pair}
    users = np.array(list(tested), np.intp)
    columns = np.array([column_of[item] for item, _ in tested.values()], np.intp)
    loved = np.array([stars >= LOVED for _, stars in tested.values()], np.bool_)
    model, found = Ease(train), {}
    for penalty in penalties:
        hits = np.zeros(len(users), np.bool_)
        for block, scores in model.scores(users, penalty):
            own = scores[np.arange(len(scores)), columns[block], None]
            # Ties go to the earlier item, so that a row of equal scores is not all hits.
            earlier = np.arange(scores.shape[1]) < columns[block, None]
            hits[block] = ((scores > own) | (scores == own) & earlier).sum(axis=1) < n
        found[penalty] = HitRates(
            *(float(part.mean()) if len(part) else np.nan for part in (hits, hits[loved]))
        )
    return found


def best(splits: Sequence[dict[float, HitRates]]) -> tuple[float, HitRates]:
    """The λ with the best overall hit rate across the splits, and its mean hit rates."""
    means = {
        penalty: HitRates(*np.mean([split[penalty] for split in splits], axis=0).tolist())
        for penalty in splits[0]
    }
    return max(means.items(), key=lambda pair: pair[1].overall)


class Ease:
    """One eigendecomposition, of the smaller of XᵀX and XXᵀ, serves every λ."""

    def __init__(self, train: Dataset) -> None:
        self._has = has = (train.matrix() > 0).astype(float)
        if has.shape[1] > has.shape[0]:
            self._values, vectors = np.linalg.eigh((has @ has.T).toarray())
            self._axes = (has.T @ vectors).astype(np.float32)
        else:
            self._values, vectors = np.linalg.eigh((has.T @ has).toarray())
            self._axes = (vectors * np.sqrt(self._values.clip(0))).astype(np.float32)

    def scores(
        self, users: Sequence[int] | np.ndarray, penalty: float
    ) -> Iterator[tuple[slice, Floats]]:
        """Blocks of users' scores, with minus infinity for the items that they already have."""
        shrunk = self._axes / (self._values + penalty).astype(np.float32)
        spare = 1 - np.vecdot(shrunk, self._axes)
        for start in range(0, len(users), _BLOCK):
            block = slice(start, start + _BLOCK)
            has = self._has[users[block]].astype(np.float32)
            scores = (has @ shrunk) @ self._axes.T / spare
            scores[has.nonzero()] = -np.inf
            yield block, scores
