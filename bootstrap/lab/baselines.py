"""What a server that holds everybody's ratings would recommend, by four well-known methods.

Each is given its best setting, picked on the hidden items themselves, which flatters it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bootstrap.frac.links import best_columns
from bootstrap.lab.ease import Ease, Scorer
from bootstrap.lab.measures import TOP_N, Quality, quality
from bootstrap.lab.splits import Split
from peer.profile import Floats

POPULAR, TREND, EASE, RECENT_EASE = "popular", "trend", "ease", "ease_with_recency"
HALF_LIVES = (0.5, 1, 2, 3, 5, 7, 14, 30, 90)  # days
PENALTIES = (10, 20, 50, 100, 150, 200, 300, 400, 500, 700, 1000, 2000)
FEW_PENALTIES = (30, 100, 300, 1000)  # where each takes an inverse of its own
_BLOCK = 256  # users scored at once

Trials = dict[str, dict[float, Quality]]  # by baseline and setting


class Best(NamedTuple):
    setting: float  # the half-life or λ; 0 where there is none
    quality: Quality


class Baselines:
    def __init__(self, split: Split, users: Sequence[int] | None = None) -> None:
        """Measured on `users`, or on all from whom an item is hidden."""
        self._train, self._hidden = split
        tested = [user for user, pair in enumerate(split.hidden) if pair]
        self._users = np.array(tested if users is None else users, np.intp)
        self._has = self._rows(np.ones(len(self._train.values)))

    def trials(self) -> Trials:
        """Those that the data allows, at each setting."""
        return self.counts() | self.eases()

    def popular(self) -> Quality:
        return self._counted(np.ones(len(self._train.values)))

    def counts(self) -> Trials:
        train = self._train
        found = {POPULAR: {0.0: self.popular()}}
        if train.days.any():
            ages = train.days.max() - train.days
            found[TREND] = {half: self._counted(np.exp2(-ages / half)) for half in HALF_LIVES}
        return found

    def eases(self, penalties: Sequence[float] | None = None) -> Trials:
        model, train = Ease(self._has), self._train
        if not model.is_feasible:
            return {}
        queries = {EASE: self._has}
        if train.order.any():
            queries[RECENT_EASE] = self._rows(
                1 / (1 + np.diff(train.indptr)[train.rows] - train.order)
            )
        found: Trials = {name: {} for name in queries}
        for penalty in penalties or (PENALTIES if model.is_decomposed else FEW_PENALTIES):
            scorer = model.scorer(penalty)
            for name, rows in queries.items():
                found[name][penalty] = self._quality(scorer, rows)
        return found

    def _rows(self, values: Floats) -> sparse.csr_array:
        train = self._train
        shape = len(train.users), len(train.items)
        return sparse.csr_array((values, train.columns, train.indptr), shape)

    def _counted(self, votes: Floats) -> Quality:
        totals = np.bincount(self._train.columns, votes, len(self._train.items))
        longest = int(np.diff(self._train.indptr).max())
        ranking = np.argsort(-totals, kind="stable")[: longest + TOP_N].tolist()
        lists = {}
        for user in self._users.tolist():
            own = set(self._train.columns[slice(*self._train.indptr[user : user + 2])].tolist())
            lists[user] = [item for item in ranking[: len(own) + TOP_N] if item not in own][:TOP_N]
        return self._judged(lists)

    def _quality(self, scorer: Scorer, rows: sparse.csr_array) -> Quality:
        lists: dict[int, list[int]] = {}
        for start in range(0, len(self._users), _BLOCK):
            users = self._users[start : start + _BLOCK]
            scores = scorer(rows[users].astype(np.float32))
            scores[self._has[users].nonzero()] = -np.inf
            lists.update(zip(users.tolist(), best_columns(scores, TOP_N).tolist(), strict=True))
        return self._judged(lists)

    def _judged(self, columns: Mapping[int, list[int]]) -> Quality:
        items = self._train.items
        lists = {user: [items[column] for column in best] for user, best in columns.items()}
        return quality(lists, self._hidden, len(items))


def best(trials: Sequence[Trials]) -> dict[str, Best]:
    """For each baseline, the setting with the best mean hit rate over the splits."""
    found = {}
    for name, settings in trials[0].items():
        means = [
            Best(setting, Quality(*np.mean([t[name][setting] for t in trials], axis=0).tolist()))
            for setting in settings
            if all(setting in t.get(name, ()) for t in trials)
        ]
        if means:
            found[name] = max(means, key=lambda one: one.quality.hit_rate)
    return found
