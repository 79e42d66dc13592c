"""A question is whose taste and which candidates. Any method answers any question.

A method only ever scores one `Evidence`. To ask what is like an item, or what suits a friend, is
to hand it the same neighbours and edition as that item's admirer or that friend would see them.

The model is the item of `like`, and its kin share a genre or its creator. The company are the
friends of `with`. An item's appeal to a person is its score over that of their best.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from peer import limits
from peer.items.described import Described
from peer.profile import EMPTY, Flags, Floats, Keys, Profile, distinct, locate
from peer.recommend.acclaim import acclaim, share_having
from peer.recommend.evidence import LIKED, Credit, Evidence, Neighbor, Recommender, Scores
from peer.recommend.facets import judged
from peer.recommend.filters import NO_FILTER, Filter
from peer.recommend.likeness import UNLIKE, likeness
from peer.recommend.memo import Memo
from peer.recommend.prediction import Predictor

SHORTLIST = 2 * limits.MAX_RECOMMENDATIONS  # of each person's best, where stars decide
LEAST_APPEAL = 0.02  # of an item that is not on a person's shortlist, beside 1 for their best
# Where stars decide, they are multiplied by the appeal to one of these powers.
APPEAL_TO_COMPANY = 0.04  # half the appeal costs about a tenth of a star
APPEAL_TO_MODEL = 0.3
MAX_FANS = 30  # of a model: those with the fewest other items, who say most of it
FAMOUS = 0.2  # an item that this share of all people have counts half, beside a model
FAME_OF_KIN = 0.2  # the power of acclaim, among the kin of an item that nobody has rated


class Question(NamedTuple):
    # Whose taste, if not just the owner's.
    like: Described | None = None  # that of whoever loves this item, the model
    company: tuple[str, ...] = ()  # these neighbours' too, by id
    # Which candidates, beyond that none of those people knows them.
    only: Filter = NO_FILTER
    watchlist: Literal["only", "no"] | None = None


PLAIN = Question()


@dataclass
class _Person:
    evidence: Evidence  # as they would have it
    method: Recommender

    @cached_property
    def scored(self) -> Scores:
        return self.method.score(self.evidence)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.evidence)


class Ranking:
    """The answer to a question, as scores."""

    def __init__(
        self, question: Question, method: Recommender, evidence: Evidence, domain: str
    ) -> None:
        self._question, self._method = question, method
        self._is_filtered = question.only != NO_FILTER
        by_id = {neighbor.id: neighbor for neighbor in evidence.neighbors}
        self.company = [by_id[friend] for friend in question.company]
        like = question.like
        self.model = Profile.of({like.item: 5}, [like], domain=domain) if like else EMPTY
        # The watchlist is shown whole, even what the owner has visited or knows by another id.
        self.excluded = EMPTY.keys if question.watchlist == "only" else evidence.excluded
        self.owner = evidence
        if theirs := [profile.keys for profile in self.others]:
            self.excluded = distinct(np.concatenate([self.excluded, *theirs]))
            # The company's own ratings speak only for items that are left out.
            rest = [one for one in evidence.neighbors if one.id not in question.company]
            self.owner = replace(evidence, excluded=self.excluded, neighbors=rest)

    @property
    def others(self) -> list[Profile]:
        """What is left out because the model is it, or a friend knows it."""
        return [p for p in (self.model, *(friend.profile for friend in self.company)) if len(p)]

    # Whose taste

    @cached_property
    def _people(self) -> list[_Person]:
        """The owner, and then the company. No rating of the owner's changes the latter."""
        owner = self.owner
        if not self.company:
            return [_Person(owner, self._method)]
        members = frozenset(one._replace(similarity=0) for one in (*owner.neighbors, *self.company))
        key = self._question.company, members, self._method, owner.communities, owner.today
        company = owner.memo.recall(key, lambda: list(map(self._as_friend, self.company)))
        return [_Person(owner, self._method), *company]

    def _as_friend(self, friend: Neighbor) -> _Person:
        theirs = self.owner.through(friend.profile, self.owner.neighbors)
        fans = f"people with {friend.name or friend.id[:8]}\N{RIGHT SINGLE QUOTATION MARK}s taste"
        return _Person(replace(theirs, excluded=friend.profile.keys, fans=fans), self._method)

    @cached_property
    def _admirer(self) -> _Person | None:
        """Whoever loves the model, if a neighbour or the edition can tell what else they like."""
        like, key, edition = self._question.like, self.model.keys, self.owner.communities
        if like is None:
            return None
        fans = [n for n in self.owner.neighbors if n.weight and _likes(n.profile, key)]
        if not (fans or (edition and locate(edition.keys, key)[1].all())):
            return None
        admirer = self.owner.through(self.model, fans)
        admirer = replace(admirer, neighbors=admirer.neighbors[:MAX_FANS])
        # Its panel is of no use to the next question, so it takes no place in the memo.
        admirer = replace(admirer, news=False, fans="the same people", memo=Memo())
        return _Person(admirer, self._method)

    @cached_property
    def _tastes(self) -> list[_Person]:
        """Those for whom the method is asked."""
        if self._question.like:
            return [self._admirer] if self._admirer else []
        return self._people

    @cached_property
    def _acclaimed(self) -> Scores:
        return acclaim(self.owner)

    # Which candidates

    def _admitted(self, keys: Keys) -> Flags:
        question = self._question
        admitted = np.ones(len(keys), np.bool_)
        if self._is_filtered:
            admitted &= judged(self.owner.facets(), keys, question.only.admits) > 0
        if question.watchlist:
            admitted &= locate(self.owner.wanted, keys)[1] == (question.watchlist == "only")
        return admitted

    def _fitted(self, scored: Scores, unlike: float = UNLIKE) -> Scores:
        """Only the candidates, each weighed by how like the model it is."""
        if self._is_filtered or self._question.watchlist:
            scored = scored.where(self._admitted(scored.keys))
        if like := self._question.like:
            scores = scored.scores * likeness(like, self.owner.facets(), scored.keys, unlike)
            scored = scored._replace(scores=scores).where(scores > 0)
        return scored

    def _discounted(self, scored: Scores) -> Scores:
        """What everybody has goes with any item, which does not make it like the model."""
        if not self._question.like:
            return scored
        shares = share_having(self.owner, scored.keys)
        return scored._replace(scores=scored.scores / (1 + shares / FAMOUS))

    # The answer

    def tiers(self) -> Iterator[Scores]:
        """The best items, and then those that may make up a list which the question cut short."""
        question = self._question
        fitted = [self._fitted(self._discounted(one.scored)) for one in self._tastes]
        has_answer = any(len(one.scored.keys) for one in self._tastes)
        if question.like and not has_answer:
            fitted = [self._reserve(unlike=0)]
        best = self._merged(fitted)
        yield best
        narrowed = has_answer and (question.like or question.company or self._is_filtered)
        has_kin = question.like and (question.like.genres or question.like.creator)
        if (narrowed or has_kin) and question.watchlist != "only":
            # Acclaim alone makes nothing like the model, but a filter may admit none of its kin.
            rest = self._reserve(unlike=UNLIKE if self._is_filtered else 0)
            yield self._merged([rest.where(~locate(np.sort(best.keys), rest.keys)[1])])

    def _reserve(self, unlike: float) -> Scores:
        """What anybody liked. Beside a model, `unlike` is the weight of what is not its kin."""
        reserve = self._acclaimed
        if self._question.like:
            reserve = reserve._replace(scores=reserve.scores**FAME_OF_KIN)
        return self._fitted(reserve, unlike)

    def _merged(self, fitted: Sequence[Scores]) -> Scores:
        """Least misery: an item is as good as it is for the person whom it suits least."""
        question = self._question
        if not (question.company or question.watchlist == "only"):
            return fitted[0]
        shortlists = [_shortlist(scored, self.excluded) for scored in fitted]
        if question.watchlist == "only":
            keys = self.owner.wanted[self._admitted(self.owner.wanted)]
        else:
            keys = distinct(np.concatenate([shortlist.keys for shortlist in shortlists]))
        appeal = np.min([_appeal(shortlist, keys) for shortlist in shortlists], axis=0)
        stars = self.stars(keys)
        power = APPEAL_TO_MODEL if question.like else APPEAL_TO_COMPANY if self.company else 0
        merged = Scores(keys, self._lowest(stars) * appeal**power, appeal)
        if question.watchlist == "only":
            return merged
        bars = np.array([_bar(person.evidence.own) for person in self._people])
        return merged.where((stars < bars[:, None]).sum(axis=0) == 0)

    @staticmethod
    def _lowest(stars: Floats) -> Floats:
        """Of each item's stars. With none, it comes after any that has some."""
        return np.asarray(np.nan_to_num(np.fmin.reduce(stars), nan=limits.MIN_RATING / 10))

    def stars(self, keys: Keys) -> Floats:
        """People × items: the likely stars, the owner's first. NaN where nothing is known."""
        return np.array([person.predictor.predict(keys) for person in self._people])

    def case(self, key: int) -> tuple[Credit, Evidence] | None:
        """What the method has for an item, and from whose point of view."""
        for person in self._tastes:
            if (person.scored.keys == key).any():
                return person.scored.credit(key), person.evidence
        return None

    def acclaim_of(self, key: int) -> Credit | None:
        return self._acclaimed.credit(key) if (self._acclaimed.keys == key).any() else None


def _likes(profile: Profile, key: Keys) -> bool:
    places, found = locate(profile.keys, key)
    return bool(found[0] and profile.values[places[0]] >= LIKED)


def _bar(own: Profile) -> float:
    """Below so many stars a person dislikes an item. A harsh rater's bar is lower."""
    return min(LIKED, float(own.values.mean()) - 0.5) if len(own) else LIKED


def _shortlist(scored: Scores, excluded: Keys) -> Scores:
    """The best, in ascending order of key."""
    best = np.flatnonzero(~locate(excluded, scored.keys)[1])
    if len(best) > SHORTLIST:
        best = best[np.argpartition(-scored.scores[best], SHORTLIST)[:SHORTLIST]]
    return scored.where(best[scored.keys[best].argsort()])


def _appeal(shortlist: Scores, keys: Keys) -> Floats:
    appeal = np.full(len(keys), LEAST_APPEAL)
    places, found = locate(shortlist.keys, keys)
    appeal[found] += shortlist.scores[places[found]] / shortlist.scores.max(initial=1e-300)
    return appeal
