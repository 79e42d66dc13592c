"""FRAC's tree beside scikit-learn's BisectingKMeans, on the same data and threads."""

import statistics
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import BisectingKMeans

from benchmarks.common import ratio
from bootstrap.data.load import load
from bootstrap.frac.tree import grow, labels, unit_rows
from bootstrap.lab.frac_evaluation import gaussian_votes
from bootstrap.lab.verdicts import Row

COUNT = 64


def _squared_error(rows: Any, groups: Any) -> float:
    rows, groups = sparse.csr_array(rows, dtype=float), np.unique(groups, return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    sums = (members @ rows).toarray()
    return float((rows.data**2).sum() - ((sums**2).sum(1) / np.bincount(groups)).sum())


def _timed(rows: Any, cluster: Callable[[int], Any]) -> tuple[float, float]:
    runs = []
    for seed in range(5):
        began = time.perf_counter()
        groups = cluster(seed)
        runs.append((time.perf_counter() - began, _squared_error(rows, groups)))
    return statistics.median(r[0] for r in runs), statistics.median(r[1] for r in runs)


def _compare(name: str, rows: Any) -> list[Row]:
    ours = _timed(rows, lambda _: labels(grow(rows, COUNT)))
    theirs = _timed(rows, lambda seed: BisectingKMeans(COUNT, random_state=seed).fit(rows).labels_)
    return [
        ratio(f"64 communities, {name}: time", ours[0], theirs[0], "s", "≤", 0.5),
        ratio(f"64 communities, {name}: squared error", ours[1], theirs[1], "", "≤", 1.01),
    ]


async def measure(data: Path, folder: Path) -> AsyncIterator[Row]:
    has = unit_rows(load(str(data / "ml-1m")).matrix().sign()).astype(np.float32)
    has.indices, has.indptr = has.indices.astype(np.int32), has.indptr.astype(np.int32)
    for name, rows in (("120,000 × 150", gaussian_votes(120_000, 150)), ("MovieLens 1M", has)):
        for row in _compare(name, rows):
            yield row
