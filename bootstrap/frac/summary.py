"""What each community is about, for people to read."""

from typing import NamedTuple

import numpy as np

from peer.profile import Keys
from peer.recommend.communities import TASTE, Communities


class Summary(NamedTuple):
    size: int
    telling: Keys  # the most telling item first


def summarise(communities: Communities, n: int = 5) -> list[Summary]:
    """A telling item is one that many members have, and that few other people do."""
    tree = communities.trees[TASTE]
    nodes = tree.nodes
    shares = tree.raters / tree.sizes[nodes]
    overall = np.bincount(tree.columns, tree.raters) / tree.sizes[0]
    # The second term ranks by popularity when one community is everybody.
    telling = shares * (np.log(shares / overall[tree.columns]) + 1e-6)
    summaries = []
    for leaf in tree.leaves:
        cells = np.flatnonzero(nodes == leaf)
        best = cells[np.argsort(-telling[cells], kind="stable")[:n]]
        summaries.append(Summary(int(tree.sizes[leaf]), communities.keys[tree.columns[best]]))
    return summaries
