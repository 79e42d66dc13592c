"""The rating that the owner would give: equation 3, corrected by the neighbours."""

import numpy as np
from numpy.typing import NDArray

from peer import limits
from peer.profile import EMPTY, STEPS_PER_STAR, Floats, Keys, Profile, Stack, locate
from peer.recommend.communities import OFFSET_STEP, OPINION, Communities, Tree
from peer.recommend.evidence import Evidence

Indices = NDArray[np.intp]

# Each estimate is taken as if there were this much more evidence for no effect.
BIAS_SHRINKAGE = 3.0
CENTRE_SHRINKAGE = 20.0
CONTRAST_SHRINKAGE = 15.0
OVERLAP_SHRINKAGE = 100.0
NEIGHBOR_SHRINKAGE = 1.0
TEMPERATURE = 5.0  # squared stars of distance that make a community e times less likely
GOODWILL = 0.03  # the weight of a neighbour whose ratings do not correlate yet


class Predictor:
    """Does all the work when it is made, so that `predict` only looks up."""

    def __init__(self, evidence: Evidence) -> None:
        own, communities = evidence.own, evidence.communities
        stack = Stack([neighbor.profile for neighbor in evidence.counted])
        trust = np.array([neighbor.weight for neighbor in evidence.counted])
        published = communities.keys if communities else EMPTY.keys
        keys, places = np.unique(np.concatenate([published, stack.keys]), return_inverse=True)
        known, columns = np.split(places, [len(published)])
        stars = stack.steps / STEPS_PER_STAR
        counts = trust[stack.rows]
        mean = communities.mean if communities else float(stars @ counts / (counts.sum() or 1))
        typical = mean + shrunk_means(columns, stars - mean, len(keys), counts)
        if communities:
            typical[known] = _typical_user(own, communities)

        places, found = locate(keys, own.keys)
        mine, ratings = places[found], own.values[found]
        values = _equation_3(typical, mine, ratings)
        errors = np.full(len(keys), np.nan)
        errors[mine] = ratings - values[mine]
        values += _from_neighbors(stack, trust, columns, stars - typical[columns], errors)
        self._tables = (
            (own.keys, own.values),  # stands only where nobody else knows the item
            (keys, values.clip(limits.MIN_RATING, limits.MAX_RATING)),
        )

    def predict(self, keys: Keys) -> Floats:
        """Stars, or NaN for an item of which nothing is known."""
        predicted = np.full(len(keys), np.nan)
        for known, values in self._tables:
            places, found = locate(known, keys)
            predicted[found] = values[places[found]]
        return predicted


def shrunk_means(
    groups: Indices, values: Floats, count: int, weights: Floats | None = None
) -> Floats:
    sums = np.bincount(groups, values if weights is None else values * weights, count)
    return sums / (np.bincount(groups, weights, count) + BIAS_SHRINKAGE)


def _equation_3(typical: Floats, mine: Indices, ratings: Floats) -> Floats:
    """The typical user's ratings, moved to the owner's mean and stretched to their contrast."""
    if not len(mine):
        return typical.copy()
    gaps = ratings - typical[mine]
    spread = typical - typical[mine].mean()
    contrast = spread[mine] @ gaps / (spread[mine] @ spread[mine] + CONTRAST_SHRINKAGE)
    return np.asarray(typical + gaps.sum() / (len(mine) + BIAS_SHRINKAGE) + contrast * spread)


def _typical_user(own: Profile, communities: Communities) -> Floats:
    """The nearest community's ratings, blended with the others' as far as the choice is unsure."""
    tree = communities.trees[OPINION]
    baseline = communities.mean + communities.items.biases * OFFSET_STEP
    centres = _centres(tree, len(baseline))[tree.leaves]
    places, found = locate(communities.keys, own.keys)
    mine = places[found]
    gaps = own.values[found] - baseline[mine] - centres[:, mine]
    # A gap that is the same for every item is the owner's bias, not a difference of opinion.
    distances = (gaps**2).sum(axis=1) - gaps.sum(axis=1) ** 2 / (len(mine) + BIAS_SHRINKAGE)
    weights = tree.sizes[tree.leaves] * np.exp((distances.min() - distances) / TEMPERATURE)
    return np.asarray(baseline + weights @ centres / weights.sum())


def _centres(tree: Tree, items: int) -> NDArray[np.float32]:
    """Nodes × items: each node's mean residual, shrunk towards its parent's."""
    raters, sums, centres = np.zeros((3, len(tree.parents), items), np.float32)
    raters[tree.nodes, tree.columns] = tree.raters
    sums[tree.nodes, tree.columns] = tree.offsets * OFFSET_STEP * tree.raters
    children = list(enumerate(tree.parents.tolist()))[1:]
    for node, parent in reversed(children):
        raters[parent] += raters[node]
        sums[parent] += sums[node]
    for node, parent in children:
        prior = CENTRE_SHRINKAGE * centres[parent]
        centres[node] = (sums[node] + prior) / (raters[node] + CENTRE_SHRINKAGE)
    return np.asarray(centres)


def _from_neighbors(
    stack: Stack, trust: Floats, columns: Indices, residuals: Floats, errors: Floats
) -> Floats:
    """The neighbours' residuals, weighted by how they correlate with the owner's errors."""
    residuals = residuals - shrunk_means(stack.rows, residuals, len(stack))[stack.rows]
    shared = ~np.isnan(errors[columns])
    rows, theirs, mine = stack.rows[shared], residuals[shared], errors[columns[shared]]
    both, their_squares, my_squares, overlap = (
        np.bincount(rows, terms, len(stack)) for terms in (theirs * mine, theirs**2, mine**2, None)
    )
    correlations = both / np.sqrt(their_squares * my_squares + 1e-9)
    weights = trust * (correlations * overlap / (overlap + OVERLAP_SHRINKAGE) + GOODWILL).clip(0)
    total = np.bincount(columns, weights[stack.rows], len(errors)) + NEIGHBOR_SHRINKAGE
    return np.asarray(np.bincount(columns, weights[stack.rows] * residuals, len(errors)) / total)
