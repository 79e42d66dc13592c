"""From everybody's ratings to the communities that an edition may publish."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bootstrap.data.dataset import Dataset, Mask
from bootstrap.frac.axes import axes
from bootstrap.frac.cells import published, quantised
from bootstrap.frac.links import links
from bootstrap.frac.tree import Centre, grow, unit_rows
from bootstrap.progress import step
from peer.errors import InputError
from peer.items.described import Described
from peer.profile import Floats, Keys, key_of
from peer.recommend.communities import (
    MAX_COMMUNITIES,
    MIN_MEMBERS,
    MIN_RATERS,
    OFFSET_STEP,
    OPINION,
    TASTE,
    Communities,
    Items,
    Tree,
)
from peer.recommend.evidence import LIKED
from peer.recommend.links import NO_LINKS
from peer.recommend.prediction import BIAS_SHRINKAGE

OPINION_LEAVES = 8

# These bound the work and the edition's size. Only large data sets reach them.
MAX_ITEMS = 20_000  # the most rated
SAMPLED_RATINGS = 2_000_000  # of the users from whom links and the axes' directions are learnt
LEAST_SHARE = {TASTE: 1 / 125, OPINION: 1 / 2000}  # of a node's members, for a cell


def build(
    data: Dataset,
    count: int = 64,
    *,
    centre: Centre = "mean",
    balanced: bool = False,
    linked: bool = False,
    without: Mask | None = None,
) -> Communities | None:
    """Up to `count` communities, or None if too few people have anything in common.

    `without` marks ratings to leave out, which spares a large data set a copy.
    """
    if not 1 <= count <= MAX_COMMUNITIES:
        raise InputError(f"the number of communities must be from 1 to {MAX_COMMUNITIES}")
    step("Finding communities")
    stars = data.matrix(np.float32)
    if without is not None:
        stars.data[without] = 0
        stars.eliminate_zeros()
    common = _common(stars, data.keys)
    stars = stars[:, common]
    if not np.diff(stars.indptr).all():
        stars = stars[np.diff(stars.indptr) > 0]
    if stars.shape[0] < MIN_MEMBERS:
        return None
    everybody = np.ones(stars.shape[0], np.float32)
    has = _filled(stars, np.ones_like(stars.data))
    likes = everybody @ _filled(stars, stars.data >= LIKED)
    # Rounded up, so that zero means that nobody liked it.
    approval = 10 * np.ceil(10 * likes.astype(float) / (everybody @ has))
    mean, user_biases, item_biases = biases(stars)
    item_steps = quantised(item_biases)
    residuals = stars  # in place, since it may be hundreds of megabytes
    residuals.data -= (mean + user_biases).astype(np.float32).repeat(np.diff(stars.indptr))
    residuals.data -= (item_steps * OFFSET_STEP).astype(np.float32)[stars.indices]

    def tree(name: str, rows: sparse.csr_array, leaves: int) -> Tree:
        nodes = grow(unit_rows(rows), leaves, centre=centre, balanced=balanced, least=MIN_MEMBERS)
        return published(nodes, residuals, LEAST_SHARE[name])

    trees = {
        TASTE: tree(TASTE, has, count),
        OPINION: tree(OPINION, residuals, min(count, OPINION_LEAVES)),
    }
    step("Finding the axes of taste")
    sampled = _sampled(has)
    steps, scales = axes(has, sampled)
    items = Items(data.keys[common], item_steps, approval.astype(np.uint8), scales)
    described = {known.item: known for known in data.described}
    hashed = [data.items[column] for column in common[items.keys < 0].tolist()]
    named = {key_of(item, data.domain): described.get(item) or Described(item) for item in hashed}
    return Communities(
        mean, items, named, steps, trees, links(has[sampled]) if linked else NO_LINKS
    )


def _common(stars: sparse.csr_array, keys: Keys) -> NDArray[np.intp]:
    """The columns of the items that the communities cover, in the order of their keys."""
    raters = np.bincount(stars.indices, minlength=len(keys))
    common = np.argsort(-raters, kind="stable")[:MAX_ITEMS]
    common = common[raters[common] >= MIN_RATERS]
    return common[keys[common].argsort()]


def _sampled(has: sparse.csr_array) -> NDArray[np.intp]:
    """Users drawn by lot until they have enough ratings. In most data sets that is everybody."""
    drawn = np.random.default_rng(0).permutation(has.shape[0])
    enough = np.diff(has.indptr)[drawn].cumsum().searchsorted(SAMPLED_RATINGS) + 1
    return np.asarray(np.sort(drawn[:enough]))


def _filled(rows: sparse.csr_array, values: NDArray[Any]) -> sparse.csr_array:
    return sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)


def biases(stars: sparse.csr_array) -> tuple[float, Floats, Floats]:
    """The mean rating, and how far each user and each item stands from it."""
    has, kind = _filled(stars, np.ones_like(stars.data)), stars.dtype
    mean = float(stars.data.mean(dtype=float))
    everybody = np.ones(stars.shape[0], kind)
    sizes, raters = np.diff(stars.indptr), everybody @ has
    by_user = stars @ np.ones(stars.shape[1], kind) - mean * sizes
    by_item = everybody @ stars - mean * raters
    users = np.zeros(stars.shape[0])
    for _ in range(5):
        items = (by_item - users.astype(kind) @ has) / (raters + BIAS_SHRINKAGE)
        users = (by_user - has @ items.astype(kind)) / (sizes + BIAS_SHRINKAGE)
    return mean, users, items
