"""Ridge: the owner's row explained by the neighbours' rows and the communities'."""

from dataclasses import replace

import numpy as np

from peer.profile import STEPS_PER_STAR, Floats, Indices
from peer.recommend.communities import Communities, worth
from peer.recommend.evidence import Evidence, Recommender, Scores
from peer.recommend.least_squares import NO_BASIS, Cells, Regression
from peer.recommend.order import OrderVotes
from peer.recommend.panel import Panel
from peer.recommend.remembered import remembered
from peer.recommend.tally import TOP, Table, Tally, turns

PENALTY = 60.0  # λ, where no edition brings its own
PRIOR = 0.1  # the owner counts as also having this much of an average item, so nobody is empty
SATURATION = 2.0  # with no edition: an item that all neighbours have counts 1 / (1 + this)
LEAST_WEIGHT = 0.03  # a friend with nothing in common yet still has a small say

# Order votes. OrderVotes explains the last two.
ORDER_WEIGHT = 0.8  # beside 1 for the fitted rows
ORDER_WITH_EDITION = 0.3
COMMON = 0.35  # votes for an item that n neighbours have count n to minus this power
SPREAD = 2.0
RARITY = 1.0

FAVOURITE = 4.5
STRIDE = 5  # places between the favourites of one neighbour that the edition does not know
UNLIKE = 0.5  # of the mean similarity; such a neighbour has one of those in twenty places


def ridge(evidence: Evidence) -> Scores:
    return with_favourites(with_order(explain(evidence))).scores()


def explain(evidence: Evidence, focus: Floats | float = 1.0) -> Tally:
    """What the owner's taste alone speaks for. `focus` weighs each of their items."""
    table, communities = Table(evidence), evidence.communities
    own = own_row(evidence, focus)
    tally = fitted(table, own, communities)
    return with_links(tally, own, communities.blend.links) if communities else tally


def own_row(evidence: Evidence, focus: Floats | float = 1.0) -> Floats:
    row = np.zeros(len(evidence.panel.keys))
    columns, found = evidence.panel.locate(evidence.taste.keys)
    row[columns[found]] = (worth(evidence.taste.values) * focus)[found]
    return row


def fitted(table: Table, own: Floats, communities: Communities | None) -> Tally:
    """Each row has as much say as it takes to add up to the owner's.

    `communities` are the panel's, perhaps with another blend.
    """
    panel, regression = table.panel, _regression(table.panel)
    unpublished = len(panel.keys) - panel.published
    penalty = communities.blend.penalty if communities else PENALTY
    boost = np.append(communities.boost if communities else [], np.ones(unpublished))
    # A row that is scaled by the root of a weight counts as that many copies of it.
    heights = (_closeness(table) + LEAST_WEIGHT) * np.sqrt(panel.weights)
    of_basis, of_neighbors = regression.fit(own, heights, penalty)
    say = (of_neighbors * heights).repeat(panel.stack.sizes) * _worths(panel)
    edition = np.append(regression.basis.blend(of_basis), np.zeros(unpublished))
    return Tally(table, say * boost[panel.columns], edition * boost)


@remembered
def _regression(panel: Panel) -> Regression:
    stack, unpublished = panel.stack, len(panel.keys) - panel.published
    if panel.communities:
        basis = panel.communities.basis
        emphasis = np.append(basis.emphasis, np.ones(unpublished))
    else:
        basis = NO_BASIS
        emphasis = 1 / (1 + SATURATION * panel.holders / (panel.weights.sum() or 1))
    mass = panel.holders + np.pad(basis.mass, (0, unpublished))
    rows = Cells(len(stack), stack.rows, panel.columns, np.broadcast_to(1.0, stack.rows.shape))
    return Regression(basis, rows, emphasis, PRIOR * mass / (mass.sum() or 1))


@remembered
def _worths(panel: Panel) -> Floats:
    return worth(panel.stack.steps / STEPS_PER_STAR)


def with_links(tally: Tally, own: Floats, weight: float) -> Tally:
    """Add what the edition's links lead to from the owner's items."""
    table, communities = tally.table, tally.table.evidence.communities
    if not (communities and weight):
        return tally
    linked = communities.links.follow(own)
    best = (linked * table.eligible).max()
    scale = weight * tally.best / best if best > 0 else 0
    return replace(tally, edition=tally.edition + scale * linked)


def with_order(tally: Tally) -> Tally:
    """Add what the neighbours rated just before or after any of the owner's items."""
    table, panel = tally.table, tally.table.panel
    leads = np.ones(len(table.evidence.taste))
    votes = OrderVotes(table, leads, earlier=1, spread=SPREAD, rarity=RARITY).votes
    if not votes.any():
        return tally
    votes = votes * (_closeness(table) ** 2)[panel.stack.rows]
    votes /= (panel.holders.clip(1) ** COMMON)[panel.columns]
    weight = ORDER_WITH_EDITION if panel.published else ORDER_WEIGHT
    return replace(tally, say=tally.say + votes * weight * tally.best / (table.best(votes) or 1))


def _closeness(table: Table) -> Floats:
    """Each neighbour's similarity over the mean."""
    summed = table.similarities @ table.panel.weights
    return np.asarray(table.similarities * (table.panel.weights.sum() / summed if summed else 0))


def with_favourites(tally: Tally) -> Tally:
    """Raise the neighbours' favourites that the edition does not know.

    Its silence is no verdict, so such an item is ranked by the evidence that it does have: it
    yields only to items that are a favourite of more neighbours. Among equals the neighbours take
    turns, and these items get every other place at most.
    """
    table, panel = tally.table, tally.table.panel
    if not (panel.published and table.evidence.news):
        return tally
    cells, votes = _favourites(panel)
    cells, votes = cells[table.unknown[panel.columns[cells]]], votes * table.unknown
    if not (len(cells) and len(standing := -np.sort(-tally.totals.compress(tally.totals > 0)))):
        return tally
    rows, columns = panel.stack.rows[cells], panel.columns[cells]
    turn = turns(rows, votes[columns] + panel.stack.steps[cells] / 1000)
    strides = np.where(_closeness(table) < UNLIKE, 2 * TOP, STRIDE)
    # Each item joins the queue once, for the neighbour whose turn comes first.
    order = np.lexsort((-table.similarities[rows], turn, -votes[columns]))
    order = order[np.sort(np.unique(columns[order], return_index=True)[1])]
    queue = columns[order]
    ahead = np.sort(-votes[: panel.published]).searchsorted(-votes[queue])
    earliest = (turn * strides[rows] + 1)[order] / votes[queue] ** 2 - 1
    places = np.maximum(ahead + np.arange(len(queue)), earliest).clip(max=len(standing) - 1)
    due = standing[places.astype(np.intp)]
    lacking = np.zeros(len(votes))
    lacking[queue] = (due - (panel.total(tally.say) * panel.approval)[queue]).clip(0)
    say = tally.say.copy()
    say[cells] += lacking[columns] * panel.trust[cells] / votes[columns]
    return replace(tally, say=say)


@remembered
def _favourites(panel: Panel) -> tuple[Indices, Floats]:
    """The favourites outside the edition, and for each item whose favourite it is, in weights.

    A favourite is a rating that is high, or as high as its owner ever goes.
    """
    stack = panel.stack
    highest = np.array([profile.steps.max(initial=0) for profile in stack.profiles])
    least = np.minimum(highest, FAVOURITE * STEPS_PER_STAR)
    favourite = panel.liked & (stack.steps >= least[stack.rows])
    cells = np.flatnonzero(favourite & (panel.columns >= panel.published))
    return cells, panel.total(favourite * panel.trust)


RECOMMENDER = Recommender(
    "Weighted blend",
    "Neighbours and communities, weighted by how well they explain your ratings.",
    ridge,
    lambda evidence: evidence.counted,
)
