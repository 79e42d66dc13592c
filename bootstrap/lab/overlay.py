"""The overlay as a graph: how far apart its peers are, how cliquish, and how sought after."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

SOURCES = 200  # evenly spaced peers that paths are measured from
RANDOM_GRAPHS = 3


class Shape(NamedTuple):
    path_length: float  # over the pairs that have a path
    clustering: float
    connected: float  # the share of the peers that are in the largest component


def shape(neighbors: Mapping[int, Sequence[int]]) -> Shape:
    """Of the peers that are keys. Links to anyone else lead nowhere, and are left out."""
    return _measured(_undirected(_links(neighbors), len(neighbors)))


def random_shape(neighbors: Mapping[int, Sequence[int]], rng: np.random.Generator) -> Shape:
    """The mean over graphs with as many peers and links, each link drawn uniformly."""
    size = len(neighbors)
    count = _undirected(_links(neighbors), size).nnz // 2
    firsts = np.arange(size).cumsum() - np.arange(size)  # peer p's pairs with 0 to p - 1 start here
    shapes = []
    for _ in range(RANDOM_GRAPHS):
        pairs = rng.choice(size * (size - 1) // 2, count, replace=False)
        later = firsts.searchsorted(pairs, "right") - 1
        shapes.append(_measured(_undirected(np.array([later, pairs - firsts[later]]), size)))
    return Shape(*np.mean(shapes, axis=0).tolist())


def in_degrees(neighbors: Mapping[int, Sequence[int]]) -> list[int]:
    """For each peer, how many have it as a neighbour."""
    return list(map(int, np.bincount(_links(neighbors)[1], minlength=len(neighbors))))


def _links(neighbors: Mapping[int, Sequence[int]]) -> NDArray[np.intp]:
    """Two rows: the places of the choosers, and of the chosen."""
    place = {peer: at for at, peer in enumerate(neighbors)}
    links = [(place[a], place[b]) for a, others in neighbors.items() for b in others if b in place]
    return np.array(links, np.intp).reshape(-1, 2).T


def _undirected(links: NDArray[np.intp], size: int) -> sparse.csr_matrix:
    directed = sparse.csr_matrix((np.ones(links.shape[1]), links), (size, size))
    return (directed + directed.T).sign()


def _measured(graph: sparse.csr_matrix) -> Shape:
    size = graph.shape[0]
    if not graph.nnz:
        return Shape(0.0, 0.0, 1 / max(size, 1))
    degrees = np.diff(graph.indptr)
    closed = np.ravel((graph @ graph).multiply(graph).sum(axis=1))
    sources = np.arange(0, size, math.ceil(size / SOURCES))
    distances = csgraph.shortest_path(graph, "D", unweighted=True, indices=sources)
    paths = distances[np.isfinite(distances) & (distances > 0)]
    return Shape(
        float(paths.sum() / max(len(paths), 1)),
        float(np.mean(closed / np.maximum(degrees * (degrees - 1), 1))),
        float(np.bincount(csgraph.connected_components(graph)[1]).max() / size),
    )
