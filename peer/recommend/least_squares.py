"""EASE solved over a hundred rows instead of everybody: the sum that two recommenders share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peer.profile import Floats

PENALTY = 100.0
MAX_COLUMNS = 4096  # items solved jointly; lighter ones add only to their own rows' lengths


class Cells(NamedTuple):
    """A sparse matrix X, with at most one cell for a row and a column."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    values: Floats


def scores(cells: Cells, own: Floats) -> Floats:
    rows, columns, values = cells
    height, width = int(rows.max(initial=0)) + 1, len(own)
    squares = values**2
    heavy = np.argsort(-np.bincount(columns, squares, width), kind="stable")[:MAX_COLUMNS]
    places = np.full(width, len(heavy))
    places[heavy] = np.arange(len(heavy))
    dense = np.zeros((height, len(heavy) + 1), np.float32)
    dense[rows, places[columns]] = values
    dense = dense[:, :-1]
    gram = (dense @ dense.T).astype(float)
    np.fill_diagonal(gram, np.bincount(rows, squares, height) + PENALTY)
    inverse = np.linalg.inv(gram)
    weights = inverse @ np.bincount(rows, values * own[columns], height)
    found = np.bincount(columns, values * weights[rows], width).astype(float)
    found[heavy] /= np.maximum(
        1 - np.einsum("ij,ij->j", inverse.astype(np.float32) @ dense, dense), 0.05
    )
    return found
