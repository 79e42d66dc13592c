"""What a peer would tell its owner, given one state of the ratings, cache and communities."""

import math
import time
from collections.abc import Sequence
from itertools import islice

import numpy as np
from propcache import cached_property

from peer.gossip.entry import Entry
from peer.gossip.settings import Settings
from peer.items.described import Described
from peer.items.naming import as_alias
from peer.profile import Profile, Stack, keys_of
from peer.ratings.aliases import Unified, unify
from peer.ratings.shelf import Shelf
from peer.recommend.communities import Communities
from peer.recommend.evidence import Evidence, Neighbor, Scores, top
from peer.recommend.methods import Method, recommender, usual_method
from peer.recommend.prediction import Predictor
from peer.recommend.reasons import critics_of, reason
from peer.recommend.similarity import Similarity
from peer.service.schema import Recommendation, Recommendations

_LIGHT_RATINGS = 50_000


class Advice:
    """A snapshot. Any change makes a new one, so nothing that it remembers can be stale."""

    def __init__(
        self,
        owner: Shelf,
        cache: Sequence[Entry],
        communities: Communities | None,
        settings: Settings,
        similarity: Similarity,
    ) -> None:
        self.owner = owner
        self.communities = communities
        self.entries = {entry.record.author.hex(): entry for entry in cache}
        self._held = [(entry.over_quota, entry.similarity) for entry in cache]
        self._profiles = [entry.record.profile for entry in cache]
        self._settings = settings
        self._similarity = similarity

    def method(self, asked: Method | None = None, default: Method | None = None) -> Method:
        """The one asked for, else the owner's preference, else `default`, else the usual one."""
        usual = usual_method(
            edition=self.communities is not None,
            ratings=bool(len(self.owner.taste)),
            all_voters=len(self._profiles) >= self._settings.neighbors,
        )
        return asked or self.owner.preferences.method or default or usual

    @property
    def is_light(self) -> bool:
        """Whether the evidence is quicker to gather than to hand to a thread."""
        return (
            sum(map(len, self._profiles)) + len(self.owner.marks) < _LIGHT_RATINGS
            and not any(profile.named for profile in self._profiles)
            and not (self.communities and self.communities.named)
        )

    @cached_property
    def _unified(self) -> Unified:
        # The communities' items go in as one more profile, so that their aliases count too.
        named = self.communities.named.values() if self.communities else ()
        published = [Profile.of({known.item: 1 for known in named}, named)] if named else []
        return unify(self.owner.marks, self._profiles + published, self.owner.catalog)

    @property
    def heard_of(self) -> Sequence[Described]:
        return list(self._unified.described.values())

    @cached_property
    def evidence(self) -> Evidence:
        owner, unified, settings = self.owner, self._unified, self._settings
        profiles = unified.profiles[: len(self._profiles)]
        scores = [score for _, score in self._held]
        if owner.taste is not owner.shared or unified.replaced:
            # Private ratings re-rank here, where no other peer can tell.
            scores = self._similarity(owner.taste, Stack(profiles)).tolist()
        surplus = [beyond for beyond, _ in self._held]
        ranked = sorted(
            zip(surplus, np.negative(scores).tolist(), self.entries, profiles, strict=True)
        )
        neighbors = [Neighbor(id_, profile, 0.0 - score) for _, score, id_, profile in ranked]
        excluded = owner.known
        if others := unified.excluded | unified.replaced:  # communities may still use the latter
            excluded = np.union1d(excluded, keys_of(others))
        return Evidence(
            owner.own,
            owner.taste,
            excluded,
            neighbors,
            settings.neighbors,
            settings.liked,
            self.communities,
            int(time.time() // 86_400),
        )

    @property
    def voters(self) -> Sequence[Neighbor]:
        return self.evidence.voters

    def _item(self, key: int) -> str:
        return str(key) if key >= 0 else self._named(key).item

    def _named(self, key: int) -> Described:
        known = self._unified.described.get(key)
        if known is None and self.communities:
            return self.communities.named[key]
        return self._unified.described[key]

    def describe(self, item: str) -> Described:
        """The catalog's word on an item, else the owner's, else the neighbours'."""
        if listed := self.owner.catalog.get(item):
            return listed
        if mark := self.owner.marks.get(item):
            return mark.described
        [key] = keys_of([item]).tolist()
        return (key < 0 and self._unified.described.get(key)) or Described(item)

    def recommend(
        self, n: int = 10, method: Method | None = None, *, explain: bool = False
    ) -> Recommendations:
        evidence, method = self.evidence, self.method(method)
        chosen = recommender(method)
        scored = chosen.score(evidence)
        best = self._best(scored, n)
        if not best:
            return Recommendations(method, [], chosen.why_empty(evidence))
        items = [
            Recommendation(self._item(key), self._title(key), _rounded(score))
            for key, score in best
        ]
        if explain:
            keys = np.array([key for key, _ in best], np.int64)
            critics = critics_of(keys, chosen.reads(evidence))
            for listed, key, against in zip(items, keys.tolist(), critics, strict=True):
                credit = scored.credit(key)
                listed.voters = [voter.id for voter in credit.people]
                listed.reason = reason(credit, against, evidence, self._own_title)
        return Recommendations(method, items)

    def _title(self, key: int) -> str | None:
        listed = self.owner.catalog.title(self._item(key))
        return listed or (key < 0 and self._named(key).title) or None

    def _own_title(self, key: int) -> str:
        item = self.owner.taste.item(key)
        return self.describe(item).title or item

    def _best(self, scored: Scores, n: int) -> list[tuple[int, float]]:
        """Comparing titles is slow, so only the items that would be shown are compared."""
        heard_as, depth = self._unified.heard_as, n

        def is_new(key: int) -> bool:
            item = self._item(key)
            ways = heard_as.get(item)
            if not ways and key < 0 and item not in self.owner.catalog:
                ways = [self._named(key)]
            return not (ways and self.owner.lookalikes.include(item, ways))

        while True:
            ranked = top(scored, self.evidence.excluded, depth, self._item)
            best = list(islice((pair for pair in ranked if is_new(pair[0])), n))
            if len(best) == n or len(ranked) < depth:
                return best
            depth *= 4

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.evidence)

    def predict(self, item: str) -> float | None:
        item = self.owner.resolve(item)
        if alias := as_alias(item):
            heard = self._unified.heard_as.items()
            bearers = (name for name, ways in heard if any(alias[0] in k.aliases for k in ways))
            item = next(bearers, item)
        value = float(self._predictor.predict(keys_of([item]))[0])
        return None if math.isnan(value) else round(value, 3)


def _rounded(score: float) -> int | float:
    """Whole votes stay whole."""
    return int(score) if score.is_integer() else float(f"{score:.6g}")
