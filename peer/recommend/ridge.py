"""Ridge: the owner's row explained by the neighbours' rows and the communities'."""

import numpy as np
from numpy.typing import NDArray

from peer.profile import EMPTY, STEPS_PER_STAR, Keys, Stack, locate
from peer.recommend.communities import Communities, approved, own_row, worth
from peer.recommend.evidence import Evidence, Scores
from peer.recommend.least_squares import Cells, Rows

MAX_NEIGHBORS = 100  # the solve is cubic in them, and those further down add little
LEAST_WEIGHT = 0.03  # a friend with nothing in common yet still has a small say
FAVOURITE = 4.5

_NO_ROWS = Rows(
    np.zeros((0, 0), np.float32), Cells(EMPTY.keys, EMPTY.keys, EMPTY.values), EMPTY.values
)


def ridge(evidence: Evidence, communities: Communities | None) -> Scores:
    neighbors = [n for n in evidence.neighbors[:MAX_NEIGHBORS] if n.similarity >= 0]
    stack = Stack([neighbor.profile for neighbor in neighbors])
    similarities = np.array([neighbor.similarity for neighbor in neighbors])
    weights = similarities * len(neighbors) / (similarities.sum() or 1) + LEAST_WEIGHT
    known, published = (
        (communities.keys, communities.rows()) if communities else (EMPTY.keys, _NO_ROWS)
    )
    keys, columns = _columns(known, stack.keys)
    below = published.cells
    rows = Rows(
        published.dense,
        Cells(
            np.append(stack.rows, below.rows + len(stack)),
            np.append(columns, below.columns),
            np.append(weights[stack.rows], below.values),
        ),
        np.append(published.emphasis, np.ones(len(keys) - len(known))),
    )
    stars = stack.steps / STEPS_PER_STAR
    scores = rows.blend(
        rows.fit(own_row(evidence.taste, keys)), np.append(worth(stars), np.ones(len(below.rows)))
    )

    # The neighbours have the last word on whether an item is liked, if any of them has it.
    liked = stars >= evidence.liked
    holders = np.bincount(columns, minlength=len(keys))
    approval = np.bincount(columns, liked, len(keys)) / np.maximum(holders, 1)
    if communities:
        unheld = np.flatnonzero(holders == 0)
        approval[unheld] = communities.items.approval[unheld] / 100
        fresh = ~locate(evidence.excluded, keys)[1]
        favourite = liked & fresh[columns] & _favourites(stack)
        ranking = approved(keys[fresh], scores[fresh], approval[fresh]).scores
        if len(ranking):
            lifted, places = _places(stack, favourite, columns, len(known))
            standing = -np.sort(-ranking)
            scores[lifted] = np.maximum(scores[lifted], standing[places.clip(max=len(ranking) - 1)])
    return approved(keys, scores, approval)


def _columns(known: Keys, held: Keys) -> tuple[Keys, NDArray[np.intp]]:
    """Every item's key, with those that the communities know first, and each held item's place."""
    columns, found = locate(known, held)
    unknown, places = np.unique(held[~found], return_inverse=True)
    columns[~found] = len(known) + places
    return np.concatenate([known, unknown]), columns


def _favourites(stack: Stack) -> NDArray[np.bool_]:
    """For each rating, whether it is high, or as high as its owner ever goes."""
    highest = np.array([profile.steps.max(initial=0) for profile in stack.profiles])
    return np.asarray(stack.steps >= np.minimum(highest, FAVOURITE * STEPS_PER_STAR)[stack.rows])


def _places(
    stack: Stack, favourite: NDArray[np.bool_], columns: NDArray[np.intp], known: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The favourites that the communities do not know, and the place in the list due to each.

    Their silence is no verdict, so such an item is ranked by the evidence that it does have: it
    yields only to items that are a favourite of more neighbours. Among equals the neighbours take
    turns, and these items get every other place at most.
    """
    votes = np.bincount(columns[favourite])
    cells = np.flatnonzero(favourite & (columns >= known))
    cells = cells[np.lexsort((-stack.steps[cells].astype(int), stack.rows[cells]))]
    owners = stack.rows[cells]
    turns = np.arange(len(cells)) - owners.searchsorted(owners)
    queue = columns[cells[np.lexsort((turns, -votes[columns[cells]]))]]
    queue = queue[np.sort(np.unique(queue, return_index=True)[1])]
    ahead = np.sort(-votes[:known]).searchsorted(-votes[queue])
    return queue, ahead + np.arange(len(queue))
