"""From everybody's ratings to the communities that an edition may publish."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bootstrap.data.dataset import Dataset
from bootstrap.frac.axes import axes
from bootstrap.frac.links import links
from bootstrap.frac.tree import Centre, Node, grow, labels, unit_rows
from peer.errors import InputError
from peer.items.described import Described
from peer.profile import Floats, key_of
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
from peer.recommend.prediction import shrunk_means

OPINION_LEAVES = 8

Indices = NDArray[np.intp]


def build(
    data: Dataset,
    count: int = 64,
    *,
    centre: Centre = "mean",
    balanced: bool = False,
    linked: bool = False,
) -> Communities | None:
    """Up to `count` communities, or None if too few people have anything in common."""
    if not 1 <= count <= MAX_COMMUNITIES:
        raise InputError(f"the number of communities must be from 1 to {MAX_COMMUNITIES}")
    all_keys = data.keys
    common = np.flatnonzero(np.bincount(data.columns, minlength=len(all_keys)) >= MIN_RATERS)
    common = common[all_keys[common].argsort()]
    stars = data.matrix()[:, common]
    stars = stars[np.diff(stars.indptr) > 0]
    if stars.shape[0] < MIN_MEMBERS:
        return None
    sizes = np.diff(stars.indptr)
    rows, columns = np.arange(len(sizes)).repeat(sizes), stars.indices.astype(np.intp)
    mean, user_biases, item_biases = biases(rows, columns, stars.data, stars.shape)
    item_steps = _quantise(item_biases)
    residuals = stars.data - mean - user_biases[rows] - item_steps[columns] * OFFSET_STEP
    has = stars.sign()

    def tree(values: Floats, leaves: int) -> Tree:
        points = unit_rows(sparse.csr_array((values, stars.indices, stars.indptr), stars.shape))
        nodes = grow(points, leaves, centre=centre, balanced=balanced, least=MIN_MEMBERS)
        return _publish(nodes, rows, columns, residuals)

    trees = {TASTE: tree(has.data, count), OPINION: tree(residuals, min(count, OPINION_LEAVES))}
    # Rounded up, so that zero means that nobody liked it.
    approval = 10 * np.ceil(10 * np.bincount(columns, stars.data >= LIKED) / np.bincount(columns))
    steps, scales = axes(has)
    items = Items(all_keys[common], item_steps, approval.astype(np.uint8), scales)
    described = {known.item: known for known in data.described}
    hashed = [data.items[column] for column in common[items.keys < 0].tolist()]
    named = {key_of(item, data.domain): described.get(item) or Described(item) for item in hashed}
    return Communities(mean, items, named, steps, trees, links(has) if linked else NO_LINKS)


def biases(
    rows: Indices, columns: Indices, stars: Floats, shape: tuple[int, int]
) -> tuple[float, Floats, Floats]:
    """The mean rating, and how far each user and each item stands from it."""
    mean, users = float(stars.mean()), np.zeros(shape[0])
    for _ in range(5):
        items = shrunk_means(columns, stars - mean - users[rows], shape[1])
        users = shrunk_means(rows, stars - mean - items[columns], shape[0])
    return mean, users, items


def _quantise(stars: Floats) -> NDArray[np.int8]:
    return np.rint(stars / OFFSET_STEP).clip(-127, 127).astype(np.int8)


def _publish(nodes: list[Node], rows: Indices, columns: Indices, residuals: Floats) -> Tree:
    parents = np.array([node.parent for node in nodes])
    weights = np.ones(len(nodes[0].members))
    for node in nodes:
        if node.leaf and node.weights is not None:
            weights[node.members] = node.weights
    width = int(columns.max()) + 1
    homes = _homes(parents, labels(nodes)[rows], columns, width)
    cells, places = np.unique(homes * width + columns, return_inverse=True)
    raters = np.bincount(places, weights[rows])
    sizes = np.array([len(node.members) for node in nodes], np.uint32)
    return Tree(
        parents.astype(np.int16),
        sizes,
        np.bincount(cells // width, minlength=len(nodes)).astype(np.uint32),
        (cells % width).astype(np.uint32),
        np.rint(raters).clip(MIN_RATERS).astype(np.uint32),
        _quantise(np.bincount(places, weights[rows] * residuals) / raters),
    )


def _homes(parents: Indices, homes: Indices, columns: Indices, width: int) -> Indices:
    """The one node that publishes each rating: the lowest where it has enough company.

    Were a rating counted in a parent and a child, their difference could give it away.
    """
    depths = np.zeros(len(parents), np.intp)
    for node in range(1, len(parents)):
        depths[node] = depths[parents[node]] + 1
    for depth in range(depths.max(), 0, -1):
        here = np.flatnonzero((depths == depth)[homes])
        cells = homes[here] * width + columns[here]
        _, places, counts = np.unique(cells, return_inverse=True, return_counts=True)
        alone = here[counts[places] < MIN_RATERS]
        homes[alone] = parents[homes[alone]]
    # One or two left over at the root take the item's highest other cell for company.
    at_root = homes == 0
    left = np.bincount(columns[at_root], minlength=width)
    highest = np.full(width, len(parents))
    np.minimum.at(highest, columns[~at_root], homes[~at_root])
    homes[((left > 0) & (left < MIN_RATERS))[columns] & (homes == highest[columns])] = 0
    return homes
