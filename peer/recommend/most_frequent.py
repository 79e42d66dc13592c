"""Most-frequent items: each voter casts one vote for each item that it liked."""

import numpy as np

from peer.profile import STEPS_PER_STAR, Keys, Stack, locate
from peer.recommend.evidence import Evidence, Neighbor, Scores


def most_frequent(evidence: Evidence) -> Scores:
    """The score is the votes, and ties go to the voters' summed similarity."""
    voters = evidence.neighbors[: evidence.voters]
    stack = Stack([voter.profile for voter in voters])
    votes = stack.steps >= evidence.liked * STEPS_PER_STAR
    keys, columns = np.unique(stack.keys[votes], return_inverse=True)
    weights = np.array([voter.similarity for voter in voters])[stack.rows[votes]]
    return Scores(
        keys, np.bincount(columns).astype(float), np.bincount(columns, weights).astype(float)
    )


def voted_for(evidence: Evidence, keys: Keys) -> list[list[Neighbor]]:
    """For each item, the voters who liked it, best first."""
    found: list[list[Neighbor]] = [[] for _ in keys]
    for voter in evidence.neighbors[: evidence.voters]:
        liked = voter.profile.keys[voter.profile.steps >= evidence.liked * STEPS_PER_STAR]
        for place in np.flatnonzero(locate(liked, keys)[1]).tolist():
            found[place].append(voter)
    return found
