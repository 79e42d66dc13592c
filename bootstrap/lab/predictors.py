"""The central predictors of the FRAC paper: its own plain form, and its three baselines.

Each takes everybody's votes and returns the stars for the pairs (users[i], items[i]).
"""

from typing import Any

import numpy as np
from scipy import sparse

from bootstrap.frac.build import biases
from bootstrap.frac.tree import Node, grow, labels, unit_rows
from peer.profile import Floats, Indices

Votes = Any  # a scipy CSR array of stars

SIGNIFICANT = 50  # a correlation over fewer shared votes counts in proportion
NEAREST = 40
FRAC_LEAVES = 4
RECTREE_LEAF = 300  # users
_BLOCK = 256  # rows whose correlations are held at once


def corr_cf(votes: Votes, users: Indices, items: Indices) -> Floats:
    """Resnick et al., 1994: one's own mean, moved by the deviations of correlated users."""
    means, deviations = _centred(votes)
    return np.asarray(means[users] + _from_nearest(deviations, users, items))


def item_item(votes: Votes, users: Indices, items: Indices) -> Floats:
    """Sarwar et al., 2001: one's own votes on the most similar items, net of both biases."""
    rows = _rows(votes)
    mean, user_biases, item_biases = biases(votes)
    residuals = votes.data - mean - user_biases[rows] - item_biases[votes.indices]
    offsets = _from_nearest(_holding(votes, residuals).T.tocsr(), items, users)
    return np.asarray(mean + user_biases[users] + item_biases[items] + offsets)


def rectree(votes: Votes, users: Indices, items: Indices) -> Floats:
    """Chee et al., 2001: CorrCF within the leaves of a tree of correlated users."""
    means, deviations = _centred(votes)
    predicted = means[users]
    for node in _tree(deviations, -(-votes.shape[0] // RECTREE_LEAF)):
        if node.leaf:
            asked = np.isin(users, node.members)
            places = node.members.searchsorted(users[asked])
            predicted[asked] += _from_nearest(deviations[node.members], places, items[asked])
    return predicted


def frac(votes: Votes, users: Indices, items: Indices) -> Floats:
    """Equation 3 as printed: one typical user, with no biases and no shrinkage."""
    means, deviations = _centred(votes)
    nodes = _tree(deviations, FRAC_LEAVES)
    leaves = labels(nodes)
    cells = leaves[_rows(votes)] * votes.shape[1] + votes.indices
    sums, counts = (
        np.bincount(cells, terms, len(nodes) * votes.shape[1]) for terms in (deviations.data, None)
    )
    typical = sums / np.maximum(counts, 1)
    return np.asarray(means[users] + typical[leaves[users] * votes.shape[1] + items])


def _rows(votes: Votes) -> Indices:
    return np.arange(votes.shape[0]).repeat(np.diff(votes.indptr))


def _holding(votes: Votes, values: Floats) -> Votes:
    """The same cells with other values. A zero among them is still a vote."""
    return sparse.csr_array((values, votes.indices, votes.indptr), votes.shape)


def _centred(votes: Votes) -> tuple[Floats, Votes]:
    """Each user's mean (everybody's, for a user with no votes), and the deviations from it."""
    sizes = np.diff(votes.indptr)
    means = np.where(sizes, votes.sum(axis=1) / np.maximum(sizes, 1), votes.data.mean())
    return means, _holding(votes, votes.data - means.repeat(sizes))


def _fastest(matrix: Votes) -> Any:
    """Dense if over a twentieth of the cells are filled, which is where BLAS wins."""
    matrix = matrix.astype(np.float32)
    return matrix.toarray() if matrix.nnz * 20 > np.prod(matrix.shape) else matrix


def _tree(deviations: Votes, leaves: int) -> list[Node]:
    return grow(_fastest(unit_rows(deviations)), leaves)


def _from_nearest(deviations: Votes, rows: Indices, columns: Indices) -> Floats:
    """For each cell, its column's mean over the rows that correlate best with its own."""
    values, squares, has = (_fastest(_holding(deviations, deviations.data**p)) for p in (1, 2, 0))
    by_column = deviations.tocsc()
    offsets = np.zeros(len(rows))
    for start in range(0, deviations.shape[0], _BLOCK):
        block = slice(start, start + _BLOCK)
        products = (
            mine[block] @ theirs.T
            for mine, theirs in ((values, values), (squares, has), (has, squares), (has, has))
        )
        both, own, other, shared = (p.toarray() if sparse.issparse(p) else p for p in products)
        correlations = both / np.sqrt(own * other + 1e-9) * np.minimum(shared / SIGNIFICANT, 1)
        for cell in np.flatnonzero((rows >= start) & (rows < start + _BLOCK)).tolist():
            voters = slice(*by_column.indptr[columns[cell] : columns[cell] + 2])
            weights = correlations[rows[cell] - start, by_column.indices[voters]].clip(0)
            best = weights.argpartition(-NEAREST)[-NEAREST:] if len(weights) > NEAREST else ...
            offsets[cell] = (
                weights[best] @ by_column.data[voters][best] / (weights[best].sum() + 0.1)
            )
    return offsets
