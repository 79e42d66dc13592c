"""The rating that the owner would give: equation 3, corrected by neighbours and by genre."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peer import limits
from peer.profile import STEPS_PER_STAR, Flags, Floats, Indices, Keys, Profile, locate
from peer.recommend.communities import OFFSET_STEP, OPINION, Communities
from peer.recommend.evidence import Evidence
from peer.recommend.facets import genre_table
from peer.recommend.panel import Panel
from peer.recommend.remembered import remembered

# Each estimate is taken as if there were this much more evidence for no effect.
BIAS_SHRINKAGE = 3.0
CENTRE_SHRINKAGE = 20.0
CONTRAST_SHRINKAGE = 15.0
OVERLAP_SHRINKAGE = 100.0
NEIGHBOR_SHRINKAGE = 1.0
GENRE_SHRINKAGE = 10.0
TEMPERATURE = 5.0  # squared stars of distance that make a community e times less likely
GOODWILL = 0.03  # the weight of a neighbour whose ratings do not correlate yet


class Predictor:
    """Fits the owner when it is made. `predict` then works on just the items asked for."""

    def __init__(self, evidence: Evidence) -> None:
        self._own, self._panel, self._facets = evidence.own, evidence.panel, evidence.facets()
        own, panel, given = self._own, self._panel, _given(self._panel)
        typical = given.typical.copy()
        if panel.communities:
            typical[: panel.published] = _typical_user(own, panel.communities)
        places, found = panel.locate(own.keys)
        found[found] = given.known[places[found]]
        mine, ratings = places[found], own.values[found]
        self._values = _equation_3(typical, mine, ratings)
        errors = ratings - self._values[mine]
        residuals = given.stars - typical[given.columns]
        self._values += _from_neighbors(panel, residuals, mine, errors)
        self._values[~given.known] = np.nan
        genres = genre_table(self._facets, own.keys[found])
        self._leanings = genres @ errors / (genres.sum(axis=1) + GENRE_SHRINKAGE)

    def predict(self, keys: Keys) -> Floats:
        """Stars, or NaN for an item of which nothing is known."""
        predicted = np.full(len(keys), np.nan)
        columns, found = self._panel.locate(keys)
        predicted[found] = self._values[columns[found]]
        genres = genre_table(self._facets, keys)
        predicted += self._leanings @ genres / genres.sum(axis=0).clip(1)
        predicted = predicted.clip(limits.MIN_RATING, limits.MAX_RATING)
        places, rated = locate(self._own.keys, keys)
        rated &= np.isnan(predicted)  # the owner's stars stand only where nobody else has any
        predicted[rated] = self._own.values[places[rated]]
        return predicted


class _Given(NamedTuple):
    """The neighbours' ratings, by neighbour. What they only saw has no stars to learn from."""

    sizes: Indices  # for each neighbour
    rows: Indices  # for each rating, as are the next two
    columns: Indices
    stars: Floats
    typical: Floats  # for each item, as is the next
    known: Flags


@remembered
def _given(panel: Panel) -> _Given:
    stack, communities = panel.stack, panel.communities
    rated = ~stack.seen if stack.seen.any() else slice(None)
    rows, columns, counts = stack.rows[rated], panel.columns[rated], panel.trust[rated]
    stars = stack.steps[rated] / STEPS_PER_STAR
    mean = communities.mean if communities else float(stars @ counts / (counts.sum() or 1))
    typical = mean + shrunk_means(columns, stars - mean, len(panel.keys), counts)
    known = np.arange(len(panel.keys)) < panel.published
    known[columns] = True
    return _Given(np.bincount(rows, minlength=len(stack)), rows, columns, stars, typical, known)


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
    centres = _centres(communities)
    places, found = locate(communities.keys, own.keys)
    mine = places[found]
    gaps = own.values[found] - baseline[mine] - centres[:, mine]
    # A gap that is the same for every item is the owner's bias, not a difference of opinion.
    distances = (gaps**2).sum(axis=1) - gaps.sum(axis=1) ** 2 / (len(mine) + BIAS_SHRINKAGE)
    weights = tree.sizes[tree.leaves] * np.exp((distances.min() - distances) / TEMPERATURE)
    return np.asarray(baseline + (weights / weights.sum()).astype(np.float32) @ centres)


@remembered
def _centres(communities: Communities) -> NDArray[np.float32]:
    """Leaves × items: each one's mean residual, shrunk towards its parent's."""
    tree, items = communities.trees[OPINION], len(communities.keys)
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
    return np.asarray(centres[tree.leaves])


def _from_neighbors(panel: Panel, residuals: Floats, mine: Indices, errors: Floats) -> Floats:
    """The neighbours' residuals, weighted by how they correlate with the owner's errors."""
    sizes, rows, columns, *_ = _given(panel)
    biases = np.bincount(rows, residuals, len(sizes)) / (sizes + BIAS_SHRINKAGE)
    residuals = residuals - biases.repeat(sizes)
    by_item = np.full(len(panel.keys), np.nan)
    by_item[mine] = errors
    shared = np.flatnonzero(np.isfinite(by_item)[columns])
    theirs, ours = residuals[shared], by_item[columns[shared]]
    both, their_squares, our_squares, overlap = (
        np.bincount(rows[shared], terms, len(sizes))
        for terms in (theirs * ours, theirs**2, ours**2, None)
    )
    correlations = both / np.sqrt(their_squares * our_squares + 1e-9)
    agreement = (correlations * overlap / (overlap + OVERLAP_SHRINKAGE) + GOODWILL).clip(0)
    weights = (panel.weights * agreement).repeat(sizes)
    total = np.bincount(columns, weights, len(by_item)) + NEIGHBOR_SHRINKAGE
    return np.asarray(np.bincount(columns, weights * residuals, len(by_item)) / total)
