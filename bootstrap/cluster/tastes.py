"""A few broad communities, to colour the overlay by. No peer is told of them."""

from typing import NamedTuple

from bootstrap.data.dataset import Dataset
from bootstrap.frac.build import build
from bootstrap.frac.summary import summarise
from peer.profile import key_of

COLOURS = 8
_PEERS_PER_COLOUR = 10


class Tastes(NamedTuple):
    titles: list[list[str]]  # each community's most telling items
    of: list[int | None]  # each user's community


def tastes(data: Dataset) -> Tastes:
    communities = build(data, max(2, min(COLOURS, len(data.users) // _PEERS_PER_COLOUR)))
    if communities is None:
        return Tastes([], [None] * len(data.users))
    titles = {key_of(item, data.domain): item for item in data.items}
    titles |= {
        key_of(known.item, data.domain): known.title for known in data.described if known.title
    }
    telling = [summary.telling.tolist() for summary in summarise(communities, 3)]
    nearest = map(communities.community_of, data.profiles())
    return Tastes(
        [[titles[key] for key in keys] for keys in telling],
        [community.index if community else None for community in nearest],
    )
