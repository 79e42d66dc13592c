"""Ridge: the owner's row explained by the neighbours' rows and the communities'."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from peer.profile import EMPTY, STEPS_PER_STAR, Stack
from peer.recommend.communities import own_row, worth
from peer.recommend.evidence import Evidence, Recommender, Scores
from peer.recommend.least_squares import Cells, Rows
from peer.recommend.tally import TOP, Table, Tally, turns

LEAST_WEIGHT = 0.03  # a friend with nothing in common yet still has a small say
FAVOURITE = 4.5
STRIDE = 5  # places between the favourites of one neighbour that the edition does not know
UNLIKE = 0.5  # of the mean similarity; such a neighbour has one of those in ten places

_NO_ROWS = Rows(
    np.zeros((0, 0), np.float32), Cells(EMPTY.keys, EMPTY.keys, EMPTY.values), EMPTY.values
)


def ridge(evidence: Evidence) -> Scores:
    return with_favourites(explain(evidence)).scores()


def explain(evidence: Evidence) -> Tally:
    """Each row has as much say as it takes to add up to the owner's."""
    table = Table(evidence)
    stack, keys = table.stack, table.keys
    # A row that is scaled by the root of a weight counts as that many copies of it.
    heights = (_closeness(table) + LEAST_WEIGHT) * np.sqrt(table.weights)
    published = evidence.communities.rows if evidence.communities else _NO_ROWS
    below = published.cells
    rows = Rows(
        published.dense,
        Cells(
            np.append(stack.rows, below.rows + len(stack)),
            np.append(table.columns, below.columns),
            np.append(heights[stack.rows], below.values),
        ),
        np.append(published.emphasis, np.ones(len(keys) - table.published)),
    )
    fitted = rows.fit(own_row(evidence.taste, keys))
    theirs = slice(len(published.dense), len(published.dense) + len(stack))
    say = (fitted[theirs] * heights)[stack.rows] * worth(stack.steps / STEPS_PER_STAR)
    fitted[theirs] = 0
    return Tally(table, say, rows.blend(fitted))


def _closeness(table: Table) -> NDArray[np.float64]:
    """Each neighbour's similarity over the mean."""
    summed = table.similarities @ table.weights
    return np.asarray(table.similarities * (table.weights.sum() / summed if summed else 0))


def with_favourites(tally: Tally) -> Tally:
    """Raise the neighbours' favourites that the edition does not know.

    Its silence is no verdict, so such an item is ranked by the evidence that it does have: it
    yields only to items that are a favourite of more neighbours. Among equals the neighbours take
    turns, and these items get every other place at most.
    """
    table, stack = tally.table, tally.table.stack
    standing = -np.sort(-tally.totals[tally.totals > 0])
    if not (table.published and len(standing)):
        return tally
    favourite = table.liked & table.unknown[table.columns] & _favourites(stack)
    votes = table.total(favourite * table.trust)
    cells = np.flatnonzero(favourite & (table.columns >= table.published))
    rows, columns = stack.rows[cells], table.columns[cells]
    turn = turns(rows, votes[columns] + stack.steps[cells] / 1000)
    strides = np.where(_closeness(table) < UNLIKE, 2 * TOP, STRIDE)
    # Each item joins the queue once, for the neighbour whose turn comes first.
    order = np.lexsort((turn, -votes[columns]))
    order = order[np.sort(np.unique(columns[order], return_index=True)[1])]
    queue = columns[order]
    ahead = np.sort(-votes[: table.published]).searchsorted(-votes[queue])
    earliest = (turn * strides[rows] + 1)[order] / votes[queue] ** 2 - 1
    places = np.maximum(ahead + np.arange(len(queue)), earliest).clip(max=len(standing) - 1)
    due = standing[places.astype(np.intp)]
    lacking = np.zeros(len(votes))
    lacking[queue] = (due - (table.total(tally.say) * table.approval)[queue]).clip(0)
    say = tally.say.copy()
    say[cells] += lacking[columns] * table.trust[cells] / votes[columns]
    return replace(tally, say=say)


def _favourites(stack: Stack) -> NDArray[np.bool_]:
    """For each rating, whether it is high, or as high as its owner ever goes."""
    highest = np.array([profile.steps.max(initial=0) for profile in stack.profiles])
    return np.asarray(stack.steps >= np.minimum(highest, FAVOURITE * STEPS_PER_STAR)[stack.rows])


RECOMMENDER = Recommender(ridge, lambda evidence: evidence.counted)
