"""A question's ranking as the list that the owner sees, with its reasons."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from peer.items.described import Described
from peer.items.titles import spoken
from peer.profile import Floats, Keys, Profile, keys_of, locate
from peer.ratings.lookalikes import Lookalikes
from peer.ratings.marks import seen
from peer.ratings.shelf import Shelf
from peer.recommend.evidence import Evidence, Scores, top
from peer.recommend.facets import genres_in, spelled
from peer.recommend.filters import NO_FILTER
from peer.recommend.likeness import in_common
from peer.recommend.methods import Method, recommender
from peer.recommend.question import Question, Ranking
from peer.recommend.reasons import critics_of, reason
from peer.recommend.remembered import remembered
from peer.service import schema
from peer.service.acquaintances import OWNER
from peer.service.known import Known

_GENRES_NAMED = 30


class Answer:
    def __init__(
        self, question: Question, method: Method, owner: Shelf, known: Known, evidence: Evidence
    ) -> None:
        self._question, self._method = question, method
        self._owner, self._known, self._evidence = owner, known, evidence
        self._recommender = recommender(method)
        self._ranking = Ranking(question, self._recommender, evidence, owner.domain)

    def listed(self, n: int, *, explain: bool, owner_id: str) -> schema.Recommendations:
        known, question = self._known, self._question
        best = dict(islice(self._best(n), n))
        keys = np.array(list(best), np.int64)
        items = [
            schema.Recommendation(**known.fields(key), score=_rounded(score), wanted=wanted)
            for (key, score), wanted in zip(
                best.items(), locate(self._owner.wanted, keys)[1].tolist(), strict=True
            )
        ]
        answer = schema.Recommendations(self._method, self._owner.domain, items)
        if question.like:
            answer.like = known.shown(question.like)
        if not items:
            answer.reason = self._why_empty()
            return answer
        if explain:
            for item, (words, voters) in zip(items, self._reasons(keys), strict=True):
                item.reason, item.voters = words, voters
        if explain or question.company:
            people = [(owner_id, OWNER), *((one.id, one.name) for one in self._ranking.company)]
            for item, stars in zip(items, self._ranking.stars(keys).T, strict=True):
                values = likely(stars)
                item.prediction = values[0]
                if question.company:
                    pairs = zip(people, values, strict=True)
                    item.predictions = [schema.Likely(*person, value) for person, value in pairs]
        return answer

    def reason_for(self, key: int) -> str | None:
        """Why an item is recommended, however far down the list. None if it is not."""
        keys = np.array([key])
        if locate(self._ranking.excluded, keys)[1][0] or not self._ranking.case(key):
            return None
        return next(self._reasons(keys))[0] if self._is_news(key) else None

    def _best(self, n: int) -> Iterator[tuple[int, float]]:
        """Items that only make up the list have the score 0."""
        for place, tier in enumerate(self._ranking.tiers()):
            for key, score in self._in_order(tier, n):
                if self._is_news(key):
                    yield key, 0.0 if place else score

    def _in_order(self, tier: Scores, depth: int) -> Iterator[tuple[int, float]]:
        """Sorts no further than it is read."""
        done = 0
        while ranked := top(tier, self._ranking.excluded, depth, self._known.item)[done:]:
            yield from ranked
            done, depth = done + len(ranked), 4 * depth

    def _is_news(self, key: int) -> bool:
        """Comparing titles is slow, so only the items that would be shown are compared."""
        known, owner, others = self._known, self._owner, self._ranking.others
        if self._question.watchlist != "only" and known.is_familiar(key):
            return False
        if not others:
            return True
        twins = keys_of(owner.catalog.with_twins([known.item(key)]), owner.domain)
        if any(locate(profile.keys, twins)[1].any() for profile in others):
            return False
        return not any(known.looks_like(key, partial(_lookalikes, profile)) for profile in others)

    def _reasons(self, keys: Keys) -> Iterator[tuple[str, list[str]]]:
        """For each item, the words and the ids of those who get credit."""
        ranking, like = self._ranking, self._question.like
        critics = critics_of(keys, self._recommender.reads(self._evidence))
        for key, against in zip(keys.tolist(), critics, strict=True):
            credit, taste = ranking.case(key) or (ranking.acclaim_of(key), self._evidence)
            words = reason(key, credit, against, taste, self._title)
            if like and (shared := in_common(like, self._known.by_key(key))):
                words += f"; {shared}"
            yield words, [voter.id for voter in credit.people] if credit else []

    def _title(self, key: int) -> str:
        return _called(self._known.by_key(key))

    def _why_empty(self) -> str:
        like, company, only, watchlist = self._question
        if watchlist == "only" and not len(self._owner.wanted):
            return "Your watchlist is empty. Add to it with `swarmix rate TITLE want`."
        if only.genre and (unknown := self._unknown_genre(only.genre)):
            return unknown
        if only != NO_FILTER:
            what = "on your watchlist" if watchlist == "only" else "that could be recommended"
            return f"Nothing {what} is known to be of that genre, or from those years."
        if company:
            return "Nothing is known that is new to all of you, and that all of you should like."
        if like:
            return f"Nothing that is new to you is known to be like {_called(like)}."
        if watchlist and len(self._owner.wanted):
            return "Nothing can be recommended that is not on your watchlist already."
        return self._recommender.why_empty(self._evidence)

    def _unknown_genre(self, genre: str) -> str | None:
        counts, domain = genres_in(self._known.facets), self._owner.domain
        if spelled(genre) in map(spelled, counts):
            return None
        if not counts:
            return f"Nothing in {domain} has a known genre yet."
        usual = sorted(sorted(counts, key=lambda name: -counts[name])[:_GENRES_NAMED])
        return f"Nothing in {domain} has the genre {genre!r}. Try {', '.join(usual)}."


@remembered
def _lookalikes(profile: Profile) -> Lookalikes:
    return Lookalikes(map(seen, profile.named.values()))


def _called(known: Described) -> str:
    return spoken(known.title) or known.item


def likely(stars: Floats) -> list[float | None]:
    return [None if math.isnan(value) else round(value, 3) for value in stars.tolist()]


def _rounded(score: float) -> int | float:
    """Whole votes stay whole."""
    return int(score) if score.is_integer() else float(f"{score:.6g}")
