"""The FRAC paper's evaluation. A job is one fold or one size, and returns rows for a table."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bootstrap.data.dataset import Dataset
from bootstrap.data.load import load
from bootstrap.frac.build import build
from bootstrap.frac.tree import grow
from bootstrap.frac.tuning import with_nearest
from bootstrap.lab import predictors
from peer.profile import Floats, Indices
from peer.recommend.prediction import Predictor

Row = dict[str, str | int | float]
Job = Callable[[], list[Row]]

FOLDS = 5
PAPER_SIZES = tuple((u, i) for u in (400, 800, 1400, 10_000) for i in (100, 150, 1000))
PAPER_POPULATIONS = ((100_000, 100), (120_000, 150))  # which the paper gives for the tree alone
CENTRAL = {
    "FRAC": predictors.frac,
    "CorrCF": predictors.corr_cf,
    "Item-Item": predictors.item_item,
    "RecTree": predictors.rectree,
}


def mae_jobs(data: Dataset, folder: Path | None = None, seed: int = 0) -> list[Job]:
    """The folds u1 to u5 if the data's folder has them, else five seeded 80/20 folds."""
    tests = [folder / f"u{fold + 1}.test" for fold in range(FOLDS)] if folder else []
    if tests and all(test.is_file() for test in tests):
        return [partial(mae, data, _listed(data, test), test.stem) for test in tests]
    folds = np.random.default_rng(seed).permutation(len(data.values)) % FOLDS
    return [partial(mae, data, folds == fold, str(fold + 1)) for fold in np.unique(folds).tolist()]


def mae(data: Dataset, tested: NDArray[np.bool_], fold: str) -> list[Row]:
    """Each method's mean absolute error on the `tested` ratings, having learnt from the others."""
    train = data.without(tested)
    users, items = data.rows[tested].astype(np.intp), data.columns[tested].astype(np.intp)
    predicted = {name: method(train.matrix(), users, items) for name, method in CENTRAL.items()}
    alone, helped = _on_peers(train, users, items)
    predicted |= {"Swarmix, community alone": alone, "Swarmix, with neighbours": helped}
    low, high = data.values.min(), data.values.max()  # the scale
    errors = {
        name: stars.clip(low, high) - data.values[tested] for name, stars in predicted.items()
    }
    return [
        {"fold": fold, "method": name, "mae": float(np.abs(error).mean())}
        for name, error in errors.items()
    ]


def timing_jobs(
    sizes: Sequence[tuple[int, int]] = PAPER_SIZES,
    populations: Sequence[tuple[int, int]] = PAPER_POPULATIONS,
) -> list[Job]:
    """Table 1 for each (users, items) of `sizes`, and the tree alone for `populations`."""
    return [
        *(partial(timings, *size) for size in sizes),
        *(partial(tree_timing, *size) for size in populations),
    ]


def timings(users: int, items: int) -> list[Row]:
    """The CPU seconds that each method takes to learn from the votes and fill in the missing."""
    dense = gaussian_votes(users, items)
    votes, missing = sparse.csr_array(dense), np.nonzero(dense == 0)
    return [
        _timed(users, items, name, partial(method, votes, *missing))
        for name, method in CENTRAL.items()
    ]


def tree_timing(users: int, items: int, count: int = 64) -> list[Row]:
    job = partial(grow, gaussian_votes(users, items), count)
    return [_timed(users, items, f"FRAC tree, {count} leaves", job)]


def gaussian_votes(users: int, items: int, seed: int = 0) -> NDArray[np.float32]:
    """The paper's worst case: votes around the middle of 1 to 5, with 1% missing (zero)."""
    rng = np.random.default_rng(seed)
    votes = (3 + rng.standard_normal((users, items), np.float32)).clip(1, 5)
    votes[rng.random((users, items), np.float32) < 0.01] = 0
    return votes


def _timed(users: int, items: int, method: str, job: Callable[[], object]) -> Row:
    start = time.process_time()
    job()
    seconds = time.process_time() - start
    return {"users": users, "items": items, "method": method, "seconds": seconds}


def _listed(data: Dataset, file: Path) -> NDArray[np.bool_]:
    """Which of the data's ratings the file holds."""
    test = load(str(file))
    wanted = {(test.users[u], test.items[i]) for u, i in zip(test.rows, test.columns, strict=True)}
    pairs = zip(data.rows.tolist(), data.columns.tolist(), strict=True)
    return np.array([(data.users[u], data.items[i]) in wanted for u, i in pairs])


def _on_peers(train: Dataset, users: Indices, items: Indices) -> tuple[Floats, Floats]:
    """What each user's peer predicts with no neighbours, and with its exact nearest."""
    communities, keys = build(train), train.keys[items]
    starts = users.searchsorted(np.arange(len(train.users) + 1))
    alone, helped = np.empty((2, len(users)))
    for user, evidence in enumerate(with_nearest(train, list(range(len(train.users))))):
        own = evidence.own
        asked = slice(starts[user], starts[user + 1])
        # Where a peer has no answer, it is scored on its owner's mean, as the baselines are.
        guess = float(own.values.mean() if len(own) else train.values.mean())
        for stars, neighbors in (alone, []), (helped, evidence.neighbors):
            predictor = Predictor(replace(evidence, neighbors=neighbors, communities=communities))
            stars[asked] = np.nan_to_num(predictor.predict(keys[asked]), nan=guess)
    return alone, helped
