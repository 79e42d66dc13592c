"""An edition as it is published: with links, and constants picked on held-out ratings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from bootstrap.data.dataset import Dataset, Mask
from bootstrap.frac.build import build
from bootstrap.frac.tree import unit_rows
from peer.gossip.settings import Settings
from peer.profile import Floats, Keys
from peer.recommend import ridge
from peer.recommend.communities import Blend, Communities, own_row
from peer.recommend.evidence import Evidence, Neighbor
from peer.recommend.tally import TOP, Table

USUAL = Blend(100.0, 0.5)
PENALTIES = 30.0, 100.0, 300.0
LINK_WEIGHTS = 0.2, 0.5, 1.2, 3.0

MIN_JUDGES = 100  # users; with fewer, the choice would be chance
MAX_JUDGES = 400
MAX_HELD_OUT = 5  # ratings of each, and a tenth at most
MAX_TRIAL_USERS = 25_000  # in the trial edition


def tuned(data: Dataset, count: int = 64) -> Communities | None:
    """The communities of all the data, or None if too few people have anything in common."""
    # Its matrices are small, and on a busy machine BLAS's threads would mostly wait for each other.
    with threadpool_limits(1, "blas"):
        communities = build(data, count, linked=True)
        return communities and replace(communities, blend=best_blend(data, count))


def best_blend(data: Dataset, count: int) -> Blend:
    """Builds a trial edition without some ratings, and sees which constants bring them back."""
    data = data.first(MAX_TRIAL_USERS)
    held_out = _held_out(data, np.random.default_rng(0))
    judges = np.unique(data.rows[held_out]).tolist()
    train = data.without(held_out)
    trial = build(train, count, linked=True) if len(judges) >= MIN_JUDGES else None
    if trial is None:
        return USUAL
    editions = [replace(trial, blend=Blend(penalty)) for penalty in PENALTIES]
    merits = dict.fromkeys([USUAL, *(Blend(p, w) for p in PENALTIES for w in LINK_WEIGHTS)], 0.0)
    for user, evidence in zip(judges, with_nearest(train, judges), strict=True):
        own = slice(data.indptr[user], data.indptr[user + 1])
        wanted = data.keys[data.columns[own][held_out[own]]]
        table = Table(replace(evidence, communities=trial))
        row = own_row(evidence.taste, table.keys)
        for edition in editions:
            tally = ridge.fitted(table, row, edition)
            for weight in LINK_WEIGHTS:
                scores = ridge.with_links(tally, row, weight).totals
                merits[Blend(edition.blend.penalty, weight)] += _merit(table.keys, scores, wanted)
    return max(merits, key=merits.__getitem__)


def with_nearest(data: Dataset, users: list[int]) -> Iterator[Evidence]:
    """Each of these users, with a cache of their exact nearest by cosine."""
    profiles, unit = data.profiles(), unit_rows(data.matrix())
    by_item = unit.T.tocsr()
    for user in users:
        cosines = (unit[[user]] @ by_item).toarray()[0]
        cosines[user] = 0
        nearest = np.argsort(-cosines, kind="stable")[: Settings.cache].tolist()
        cache = [Neighbor(data.users[n], profiles[n], cosines[n]) for n in nearest if cosines[n]]
        yield Evidence(profiles[user], profiles[user], profiles[user].keys, cache)


def _held_out(data: Dataset, rng: np.random.Generator) -> Mask:
    sizes = np.diff(data.indptr)
    held_out = np.zeros(len(data.values), np.bool_)
    for user in rng.permutation(np.flatnonzero(sizes > 2))[:MAX_JUDGES].tolist():
        many = np.clip(sizes[user] // 10, 1, MAX_HELD_OUT)
        held_out[data.indptr[user] + rng.choice(sizes[user], many, replace=False)] = True
    return held_out


def _merit(keys: Keys, scores: Floats, wanted: Keys) -> float:
    """The hit rate, smoothed around the tenth place so that a few users are enough to judge by."""
    found = scores[np.isin(keys, wanted) & (scores > 0)]
    places = (scores > found[:, None]).sum(axis=1) + 0.5
    return float((1 / (1 + (places / TOP) ** 3)).sum() / len(wanted))
