"""What to ask a newcomer to rate: items that many like, that divide opinion, and that differ."""

import numpy as np

from peer.profile import STEPS_PER_STAR, Floats, Indices, Keys
from peer.recommend.acclaim import fame
from peer.recommend.evidence import Evidence
from peer.recommend.panel import Panel

POOL = 10  # times as many of the best known items as are asked for
EDITION_PEOPLE = 50.0  # the edition counts as so many neighbours
UNDISPUTED = 0.3  # the worth of an item on which all agree, beside 1 more for an even split
APART = 2.0  # the power of an item's distance from the nearest one already chosen


def starters(evidence: Evidence, n: int) -> Keys:
    """The best first. Each is the most telling one, given those before it."""
    panel = evidence.panel
    raters, likes = panel.holders.copy(), panel.total(panel.trust * panel.liked)
    if communities := evidence.communities:
        people = EDITION_PEOPLE * fame(communities)
        raters[: panel.published] += people
        likes[: panel.published] += people * communities.items.approval / 100
    raters *= ~panel.marking(np.append(evidence.excluded, evidence.wanted))
    pool = np.argsort(-raters, kind="stable")[: min(POOL * n, np.count_nonzero(raters))]
    if not len(pool):
        return panel.keys[pool]
    approval = likes[pool] / raters[pool]
    worth = likes[pool] * (UNDISPUTED + 4 * approval * (1 - approval))
    audiences, nearest = _audiences(panel, pool), np.zeros(len(pool))
    chosen = []
    for _ in range(min(n, len(pool))):
        best = int((worth * (1.001 - nearest) ** APART).argmax())
        chosen.append(best)
        worth[best] = -1
        nearest = np.maximum(nearest, audiences @ audiences[best])
    return panel.keys[pool[chosen]]


def _audiences(panel: Panel, pool: Indices) -> Floats:
    """For each item, a unit vector of how its audience differs from that of the others."""
    rows = np.full(len(panel.keys), len(pool))  # other items fall into a spare last row
    rows[pool] = np.arange(len(pool))
    cached = np.zeros((len(pool) + 1, len(panel.stack)))
    cached[rows[panel.columns], panel.stack.rows] = panel.stack.steps / STEPS_PER_STAR / 5
    parts = [cached[:-1] / np.sqrt(EDITION_PEOPLE) if panel.published else cached[:-1]]
    if communities := panel.communities:
        axes, known = np.zeros((len(pool), len(communities.axes))), pool < panel.published
        axes[known] = _unit(communities.axes[:, pool[known]].T.astype(float))
        parts.append(axes)
    vectors = _unit(np.hstack(parts))
    return _unit(vectors - vectors.mean(axis=0))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9))
