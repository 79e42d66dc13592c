"""The overlay as an undirected graph: how far apart its peers are, and how cliquish."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

SOURCES = 200  # evenly spaced peers that paths are measured from


class Shape(NamedTuple):
    path_length: float  # over the pairs that have a path
    clustering: float
    connected: float  # the share of the peers that are in the largest component
    random_path_length: float  # expected of a random graph with as many links
    random_clustering: float


def shape(neighbors: Mapping[int, Sequence[int]]) -> Shape:
    """Of the peers that are keys. Links to anyone else lead nowhere, and are left out."""
    place = {peer: at for at, peer in enumerate(neighbors)}
    size = len(place)
    links = [(place[a], place[b]) for a, others in neighbors.items() for b in others if b in place]
    if not links:
        return Shape(0.0, 0.0, 1 / max(size, 1), 0.0, 0.0)
    directed = sparse.csr_matrix((np.ones(len(links)), np.array(links).T), (size, size))
    graph = (directed + directed.T).sign()
    degrees = np.diff(graph.indptr)
    closed = np.ravel((graph @ graph).multiply(graph).sum(axis=1))
    sources = np.arange(0, size, math.ceil(size / SOURCES))
    distances = csgraph.shortest_path(graph, "D", unweighted=True, indices=sources)
    paths = distances[np.isfinite(distances) & (distances > 0)]
    return Shape(
        float(paths.sum() / max(len(paths), 1)),
        float(np.mean(closed / np.maximum(degrees * (degrees - 1), 1))),
        float(np.bincount(csgraph.connected_components(graph)[1]).max() / size),
        math.log(size) / math.log(max(degrees.mean(), 2)),
        float(degrees.mean() / (size - 1)),
    )
