"""Community: what the edition says of people like the owner. With no ratings, of everybody."""

from dataclasses import replace

from peer.recommend.evidence import ALL_KNOWN, Evidence, Recommender, Scores
from peer.recommend.ridge import explain


def community(evidence: Evidence) -> Scores:
    return explain(replace(evidence, neighbors=())).scores()


def _why_empty(evidence: Evidence) -> str:
    if evidence.communities is None:
        return "This swarm has no communities yet. Its founder can run `swarmix publish`."
    return ALL_KNOWN


RECOMMENDER = Recommender(
    "My community",
    "The favourites of the community nearest your taste.",
    community,
    lambda _: (),
    why_empty=_why_empty,
)
