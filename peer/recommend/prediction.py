"""The rating that the owner would give: equation 3, corrected by the neighbours."""

import numpy as np

from peer import limits
from peer.profile import STEPS_PER_STAR, Floats, Keys, Profile, Stack, locate
from peer.recommend.communities import OFFSET_STEP, OPINION, Communities
from peer.recommend.evidence import Evidence

MAX_NEIGHBORS = 100
USER_SHRINKAGE = 5.0
ITEM_SHRINKAGE = 5.0
CENTRE_SHRINKAGE = 20.0
TEMPERATURE = 2.0
OVERLAP_SHRINKAGE = 25.0
NEIGHBOR_SHRINKAGE = 0.5


class Predictor:
    """Does all the work when it is made, so that `predict` only looks up."""

    def __init__(self, evidence: Evidence, communities: Communities | None) -> None:
        own = evidence.own
        stack = Stack([neighbor.profile for neighbor in evidence.neighbors[:MAX_NEIGHBORS]])
        published = communities.keys if communities else own.keys[:0]
        self._keys, places = np.unique(np.concatenate([published, stack.keys]), return_inverse=True)
        known, columns = places[: len(published)], places[len(published) :]
        stars = stack.steps / STEPS_PER_STAR
        mean = communities.mean if communities else float(stars.sum() / max(len(stars), 1))
        baseline = mean + shrunk_means(columns, stars - mean, len(self._keys), ITEM_SHRINKAGE)
        typical = baseline.copy()
        if communities:
            baseline[known] = mean + communities.items.biases * OFFSET_STEP
            typical[known] = baseline[known] + _community_offsets(own, communities)
        mine, found = locate(self._keys, own.keys)
        mine, ratings = mine[found], own.values[found]
        # Equation 3, with both means taken over the items that the owner rated.
        values = typical + (ratings - typical[mine]).sum() / (len(mine) + USER_SHRINKAGE)
        residuals = stars - typical[columns]
        residuals -= shrunk_means(stack.rows, residuals, len(stack), USER_SHRINKAGE)[stack.rows]
        errors = np.full(len(values), np.nan)
        errors[mine] = ratings - values[mine]
        values += _neighbor_offsets(stack, columns, residuals, errors)
        self._values = values.clip(limits.MIN_RATING, limits.MAX_RATING)

    def predict(self, keys: Keys) -> Floats:
        """Stars, or NaN for an item that neither the communities nor a neighbour knows."""
        places, found = locate(self._keys, keys)
        values = np.full(len(keys), np.nan)
        values[found] = self._values[places[found]]
        return values


def shrunk_means(groups: Keys, values: Floats, count: int, shrinkage: float) -> Floats:
    """Each group's mean, as if it had `shrinkage` more values of zero."""
    return np.bincount(groups, values, count) / (np.bincount(groups, minlength=count) + shrinkage)


def _community_offsets(own: Profile, communities: Communities) -> Floats:
    tree = communities.trees[OPINION]
    raters, sums = np.zeros((2, len(tree.parents), len(communities.keys)), np.float32)
    raters[tree.nodes, tree.columns] = tree.raters
    sums[tree.nodes, tree.columns] = tree.offsets * OFFSET_STEP * tree.raters
    for node in range(len(raters) - 1, 0, -1):
        raters[tree.parents[node]] += raters[node]
        sums[tree.parents[node]] += sums[node]
    centres = np.zeros_like(sums)
    for node in range(1, len(raters)):
        prior = CENTRE_SHRINKAGE * centres[tree.parents[node]]
        centres[node] = (sums[node] + prior) / (raters[node] + CENTRE_SHRINKAGE)
    centres = centres[tree.leaves]
    places, found = locate(communities.keys, own.keys)
    places = places[found]
    errors = own.values[found] - communities.mean - communities.items.biases[places] * OFFSET_STEP
    errors = errors - centres[:, places]
    distances = (errors**2).sum(axis=1) - errors.sum(axis=1) ** 2 / (len(places) + USER_SHRINKAGE)
    weights = tree.sizes[tree.leaves] * np.exp((distances.min() - distances) / TEMPERATURE)
    return np.asarray(weights @ centres / weights.sum())


def _neighbor_offsets(stack: Stack, columns: Keys, residuals: Floats, errors: Floats) -> Floats:
    shared = ~np.isnan(errors[columns])
    rows, theirs, mine = stack.rows[shared], residuals[shared], errors[columns[shared]]
    both, their_squares, my_squares, overlap = (
        np.bincount(rows, terms, len(stack)) for terms in (theirs * mine, theirs**2, mine**2, None)
    )
    correlations = both / np.sqrt(their_squares * my_squares + 1e-9)
    weights = (correlations * overlap / (overlap + OVERLAP_SHRINKAGE))[stack.rows]
    total = np.bincount(columns, np.abs(weights), len(errors)) + NEIGHBOR_SHRINKAGE
    return np.bincount(columns, weights * residuals, len(errors)) / total
