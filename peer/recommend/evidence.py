"""The contract of a recommender: what it is given, what it answers, and how that is ranked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from peer.profile import EMPTY, Flags, Floats, Indices, Keys, Profile, locate
from peer.recommend.communities import Communities
from peer.recommend.facets import FacetIndex
from peer.recommend.memo import Memo
from peer.recommend.panel import Panel
from peer.recommend.similarity import cosine
from peer.stack import Stack

LIKED = 3.0
ALL_KNOWN = "You already know everything that the people near your taste liked."
MAX_NEIGHBORS = 100  # in full weights; those further down add little, and ridge is cubic in them


class Neighbor(NamedTuple):
    id: str
    profile: Profile
    similarity: float
    name: str = ""
    weight: float = 1.0  # the owner's trust: counts as so many people
    over_quota: bool = False  # one of too many from one host, who comes after all the others


def ranked(neighbors: Iterable[Neighbor]) -> list[Neighbor]:
    return sorted(neighbors, key=lambda one: (one.over_quota, -one.similarity, one.id))


@dataclass(frozen=True)
class Evidence:
    own: Profile  # every rating of the owner's, private ones too
    taste: Profile  # `own`, and the items that are only seen, at a mild rating
    excluded: Keys  # ascending; never recommended
    neighbors: Sequence[Neighbor]  # the whole cache, most similar first
    seats: int = 20  # how many of the neighbours vote
    liked: float = LIKED  # the least rating that counts as a vote
    communities: Communities | None = None  # the edition's
    today: int = 2**31 - 1  # in days from 1970
    wanted: Keys = field(default_factory=lambda: EMPTY.keys)  # ascending: the watchlist
    facets: Callable[[], Sequence[FacetIndex]] = tuple  # made only if they are needed
    memo: Memo = field(default_factory=Memo)
    news: bool = True  # whether trends and friends' favourites count, even apart from the taste
    fans: str = "people with your taste"  # what a reason calls those who share `taste`

    def through(self, taste: Profile, neighbors: Sequence[Neighbor]) -> Evidence:
        """The same evidence as someone of another taste would have it, with these neighbours."""
        scores = cosine(taste, Stack([neighbor.profile for neighbor in neighbors])).tolist()
        scored = (n._replace(similarity=s) for n, s in zip(neighbors, scores, strict=True))
        return replace(self, own=taste.rated, taste=taste, neighbors=ranked(scored))

    @cached_property
    def panelists(self) -> list[Neighbor]:
        """The counted neighbours, in an order that no taste changes."""
        return sorted(self.counted, key=lambda neighbor: neighbor.id)

    @cached_property
    def panel(self) -> Panel:
        profiles = tuple(neighbor.profile for neighbor in self.panelists)
        weights = tuple(neighbor.weight for neighbor in self.panelists)
        parts = profiles, weights, self.communities, self.liked, self.today
        return self.memo.recall(parts, lambda: Panel(*parts))

    @cached_property
    def voters(self) -> list[Neighbor]:
        """The nearest neighbours, as the paper means them."""
        return self._seated(self.seats)

    @cached_property
    def counted(self) -> list[Neighbor]:
        """The neighbours of a method that draws on more than the voters."""
        return self._seated(MAX_NEIGHBORS)

    def _seated(self, seats: int) -> list[Neighbor]:
        """The first neighbours who fill so many seats, and all who are trusted above the usual.

        One of less than full weight takes only that share of a seat, and never takes it from one
        of full weight. An opposite taste, or a weight of 0, has no say.
        """
        seated = []
        full, shares = 0, 0.0
        for neighbor in self.neighbors:
            if neighbor.similarity < 0 or neighbor.weight <= 0:
                continue
            if neighbor.weight >= 1:
                if full < seats or neighbor.weight > 1:
                    seated.append(neighbor)
                full += 1
            elif full + shares < seats:
                seated.append(neighbor)
                shares += neighbor.weight
        return seated


class Credit(NamedTuple):
    """What put an item in the list."""

    people: Sequence[Neighbor] = ()  # who liked or saw it, and added to its score, the most first
    edition: float = 0.0  # the share of its score that came from the edition
    day: int = 0  # if it counted that they rated it lately: the newest of their days
    after: int | None = None  # if it counted that they had it near an item of the owner's: its key
    followed: bool = True  # whether they had it later than that item, not earlier
    personal: bool = True  # whether the taste had any part in it


class Scores(NamedTuple):
    """A recommender's answer, in any order. It holds only items that there is a case for."""

    keys: Keys
    scores: Floats
    tie_breaks: Floats | None = None
    credit: Callable[[int], Credit] = lambda key: Credit()

    def where(self, chosen: Flags | Indices) -> Scores:
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen  # far quicker
        ties = None if self.tie_breaks is None else self.tie_breaks[chosen]
        return Scores(self.keys[chosen], self.scores[chosen], ties, self.credit)


def nothing_new(evidence: Evidence) -> str:
    if not evidence.neighbors:
        return (
            "No neighbour's ratings have arrived yet in this domain. That can take a minute after"
            " you join: see `swarmix status`. If you are alone, `swarmix invite` a friend."
        )
    if not evidence.counted:
        return "None of your neighbours has a say: their taste is opposite, or their trust is 0."
    return ALL_KNOWN


class Recommender(NamedTuple):
    """A method. tests/test_methods.py holds each to what all have in common."""

    label: str  # its name on the page
    about: str  # one sentence on what it lists
    score: Callable[[Evidence], Scores]
    reads: Callable[[Evidence], Sequence[Neighbor]]  # no other neighbour changes its answer
    uses_edition: bool = True
    quick: bool = False  # whether it takes less time than handing it to a thread would
    why_empty: Callable[[Evidence], str] = nothing_new


def top(
    scored: Scores, excluded: Keys, n: int, item_of: Callable[[int], str]
) -> list[tuple[int, float]]:
    """The n best (key, score) pairs: by score, then by tie-break, then by item id as text."""
    keys, scores, ties, _ = scored
    places = np.flatnonzero(~locate(excluded, keys)[1])
    if len(places) > n:
        places = places[scores[places] >= np.partition(scores[places], -n)[-n]]
    best = keys[places].tolist()
    second = np.zeros(len(places)) if ties is None else -ties[places]
    order = sorted(
        zip((-scores[places]).tolist(), second.tolist(), map(item_of, best), best, strict=True)
    )
    return [(key, -score) for score, _, _, key in order[:n]]
