"""What every recommender is given, and how its scores become a list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peer.profile import Floats, Keys, Profile, locate

LIKED = 3.0


class Neighbor(NamedTuple):
    id: str
    profile: Profile
    similarity: float


@dataclass(frozen=True)
class Evidence:
    own: Profile  # every rating of the owner's, private ones too
    taste: Profile  # `own`, and the items that are only seen, at a mild rating
    excluded: Keys  # ascending; never recommended
    neighbors: Sequence[Neighbor]  # the whole cache, best first
    voters: int = 20  # how many of the neighbours vote
    liked: float = LIKED  # the least rating that counts as a vote


class Scores(NamedTuple):
    """A recommender's answer, in any order. It holds only items that there is a case for."""

    keys: Keys
    scores: Floats
    tie_breaks: Floats | None = None


def top(
    scored: Scores, excluded: Keys, n: int, item_of: Callable[[int], str]
) -> list[tuple[int, float]]:
    """The n best (key, score) pairs: by score, then by tie-break, then by item id as text."""
    keys, scores, ties = scored
    places = np.flatnonzero(~locate(excluded, keys)[1])
    if len(places) > n:
        places = places[scores[places] >= np.partition(scores[places], -n)[-n]]
    best = keys[places].tolist()
    second = np.zeros(len(places)) if ties is None else -ties[places]
    order = sorted(
        zip((-scores[places]).tolist(), second.tolist(), map(item_of, best), best, strict=True)
    )
    return [(key, -score) for score, _, _, key in order[:n]]
