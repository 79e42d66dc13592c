"""The recommenders by name, and which one answers when the owner names none."""

from collections.abc import Callable
from typing import Literal

from peer.profile import EMPTY
from peer.recommend.communities import Communities, community
from peer.recommend.evidence import Evidence, Scores
from peer.recommend.most_frequent import most_frequent
from peer.recommend.ridge import ridge

Method = Literal["most-frequent", "ridge", "community"]

_NOTHING = Scores(EMPTY.keys, EMPTY.values)

METHODS: dict[Method, Callable[[Evidence, Communities | None], Scores]] = {
    "most-frequent": lambda evidence, _: most_frequent(evidence),
    "ridge": ridge,
    "community": lambda evidence, known: community(evidence, known) if known else _NOTHING,
}


def usual_method(evidence: Evidence, communities: Communities | None) -> Method:
    """A handful of voters do worse than a popularity list, so communities fill in for the rest."""
    if communities is None:
        return "most-frequent"
    if not len(evidence.taste):
        return "community"
    return "ridge" if len(evidence.neighbors) < evidence.voters else "most-frequent"
