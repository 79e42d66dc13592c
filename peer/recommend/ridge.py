"""Ridge: the owner's row explained by the neighbours' rows and the communities'."""

import numpy as np

from peer.profile import STEPS_PER_STAR, Stack, locate
from peer.recommend import least_squares
from peer.recommend.communities import Communities
from peer.recommend.evidence import Evidence, Scores
from peer.recommend.least_squares import Cells


def ridge(evidence: Evidence, communities: Communities | None) -> Scores:
    neighbors = [n for n in evidence.neighbors[:100] if n.similarity >= 0]
    stack = Stack([n.profile for n in neighbors])
    weights = np.array([n.similarity + 0.01 for n in neighbors])
    weights *= len(weights) / (weights.sum() or 1)
    known = communities.keys if communities else stack.keys[:0]
    keys, places = np.unique(np.concatenate([known, stack.keys]), return_inverse=True)
    cells = Cells(stack.rows, places[len(known) :], weights[stack.rows])
    liked = np.zeros(len(keys), np.bool_)
    liked[cells.columns[stack.steps >= evidence.liked * STEPS_PER_STAR]] = True
    if communities:
        rows, columns, values = communities.cells()
        more = (rows + len(stack), places[columns], values)
        cells = Cells(*map(np.concatenate, zip(cells, more, strict=True)))
        liked[places[: len(known)]] = True
    scores = least_squares.scores(cells, locate(evidence.taste.keys, keys)[1] + 1e-3)
    liked &= scores > 0
    return Scores(keys[liked], scores[liked])
