"""Axes of taste: communities that everybody belongs to by degrees, for and against.

A tree puts each person in one leaf, and so loses whatever they like besides. The leading singular
vectors of the matrix of who has what keep it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bootstrap.frac.tree import Rows
from peer.recommend.communities import MAX_AXES

USERS_PER_AXIS = 20  # as many axes as users would give everybody's row back
DAMPING = 0.2  # a user or an item with n ratings weighs n to minus this power
MAX_DEGREE = 2.0  # times the typical one, so that no axis is one collector's profile
STEPS = 31
_ROUNDS = 8
_SPARE = 10  # more directions than are kept make the kept ones settle sooner


def axes(has: Rows) -> tuple[NDArray[np.int8], NDArray[np.float16]]:
    """From a sparse 0/1 matrix: axes × items in whole steps, and the size of each item's step."""
    users, items = has.shape
    count = min(MAX_AXES, users // USERS_PER_AXIS, items)
    sizes = has.sum(axis=1)
    weights = sizes**-DAMPING
    rows = sparse.diags_array(weights / np.sqrt(np.average(weights**2, weights=sizes))) @ has
    degrees = _leading(rows @ sparse.diags_array(has.sum(axis=0) ** -DAMPING), count)
    degrees = degrees.clip(-MAX_DEGREE / np.sqrt(users), MAX_DEGREE / np.sqrt(users))
    found = (rows.T @ (degrees / np.linalg.norm(degrees, axis=0))).T
    scales = (np.abs(found).max(axis=0, initial=0.01) / STEPS).astype(np.float16)
    return np.rint(found / scales).astype(np.int8, order="C"), scales


def _leading(rows: Rows, count: int) -> NDArray[np.float64]:
    """The first left singular vectors, by subspace iteration from a fixed start."""
    basis = np.random.default_rng(0).standard_normal((rows.shape[0], count + _SPARE))
    for _ in range(_ROUNDS):
        basis = np.linalg.qr(rows @ (rows.T @ basis))[0]
    projected = rows.T @ basis
    rotation = np.linalg.eigh(projected.T @ projected)[1]
    return np.asarray(basis @ rotation[:, ::-1][:, :count])
