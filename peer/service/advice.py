"""What a peer would tell its owner, given one state of the ratings, cache and communities."""

import math
import time
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from propcache import cached_property

from peer.gossip.entry import Entry
from peer.gossip.settings import Settings
from peer.items.described import Described
from peer.items.domains import prefix
from peer.items.naming import as_alias
from peer.profile import EMPTY, Profile, Stack, key_of, keys_of
from peer.ratings.aliases import Unified, unify
from peer.ratings.shelf import Shelf
from peer.recommend.communities import Communities
from peer.recommend.evidence import Evidence, Neighbor, Scores, top
from peer.recommend.filters import NO_FILTER, Filter, year_of
from peer.recommend.methods import Method, recommender, usual_method
from peer.recommend.prediction import Predictor
from peer.recommend.reasons import critics_of, reason
from peer.recommend.similarity import Similarity
from peer.service.schema import Recommendation, Recommendations

_LIGHT_RATINGS = 50_000
_ALL_FILTERED = "None of your recommendations is known to be of that genre, or from those years."


class Advice:
    """A snapshot. Any change makes a new one, so nothing that it remembers can be stale."""

    def __init__(
        self,
        owner: Shelf,
        cache: Sequence[Entry],
        communities: Communities | None,
        settings: Settings,
        similarity: Similarity,
        names: Mapping[str, str] | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        """`names` and `weights` are by id. Otherwise a neighbour has their own name, and 1."""
        self.owner = owner
        self.communities = communities
        self.entries = {entry.record.author.hex(): entry for entry in cache}
        self._held = [(entry.over_quota, entry.similarity) for entry in cache]
        self._weights = weights or {}
        # Whoever has no say does not get to name items or join their aliases either.
        self._profiles = [
            entry.record.profile if self._weights.get(id_, 1) else EMPTY
            for id_, entry in self.entries.items()
        ]
        self._settings = settings
        self._similarity = similarity
        self._names = names or {}

    def method(self, asked: Method | None = None, default: Method | None = None) -> Method:
        """The one asked for, else the owner's preference, else `default`, else the usual one."""
        usual = usual_method(
            edition=self.communities is not None,
            ratings=bool(len(self.owner.taste)),
            all_voters=sum(p is not EMPTY for p in self._profiles) >= self._settings.neighbors,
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
        catalog, domain = self.owner.catalog, self.owner.domain
        named = self.communities.named.values() if self.communities else ()
        unlisted = {known.item: known for known in named if known.item not in catalog}
        published = Profile.of(dict.fromkeys(unlisted, 1), unlisted.values(), domain=domain)
        return unify(self.owner.marks, [*self._profiles, published], catalog)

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
        over_quota = [beyond for beyond, _ in self._held]
        ranked = sorted(
            zip(over_quota, np.negative(scores).tolist(), self.entries, profiles, strict=True)
        )
        neighbors = [
            Neighbor(id_, profile, 0.0 - score, self._name(id_), self._weights.get(id_, 1.0))
            for _, score, id_, profile in ranked
        ]
        excluded = owner.known
        if others := unified.excluded | unified.replaced:  # communities may still use the latter
            excluded = np.union1d(excluded, keys_of(others, owner.domain))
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

    def _name(self, author: str) -> str:
        return self._names.get(author) or self.entries[author].record.name

    def _item(self, key: int) -> str:
        return f"{prefix(self.owner.domain)}{key}" if key >= 0 else self._named(key).item

    def _named(self, key: int) -> Described:
        known = self._unified.described.get(key)
        if known is None and self.communities:
            return self.communities.named[key]
        return self._unified.described[key]

    def _described(self, key: int) -> Described:
        item = self._item(key)
        return self.owner.catalog.get(item) or (self._named(key) if key < 0 else Described(item))

    def describe(self, item: str) -> Described:
        """The catalog's word on an item, else the owner's, else the neighbours'."""
        if listed := self.owner.catalog.get(item):
            return listed
        if mark := self.owner.marks.get(item):
            return mark.described
        key = key_of(item, self.owner.domain)
        return (key < 0 and self._unified.described.get(key)) or Described(item)

    def recommend(
        self,
        n: int = 10,
        method: Method | None = None,
        *,
        explain: bool = False,
        only: Filter = NO_FILTER,
    ) -> Recommendations:
        evidence, method = self.evidence, self.method(method)
        chosen = recommender(method)
        scored = chosen.score(evidence)
        best = self._best(scored, n, only)
        if not best:
            filtered = only != NO_FILTER and self._best(scored, 1, NO_FILTER)
            why = _ALL_FILTERED if filtered else chosen.why_empty(evidence)
            return Recommendations(method, [], why)
        items = [self._listed(key, score) for key, score in best]
        if explain:
            keys = np.array([key for key, _ in best], np.int64)
            critics = critics_of(keys, chosen.reads(evidence))
            for listed, key, against in zip(items, keys.tolist(), critics, strict=True):
                credit = scored.credit(key)
                listed.voters = [voter.id for voter in credit.people]
                listed.reason = reason(credit, against, evidence, self._own_title)
        return Recommendations(method, items)

    def _listed(self, key: int, score: float) -> Recommendation:
        known, domain = self._described(key), self.owner.domain
        details = domain, year_of(known), list(known.genres)
        return Recommendation(known.item, known.title or None, _rounded(score), *details)

    def _own_title(self, key: int) -> str:
        item = self.owner.taste.item(key)
        return self.describe(item).title or item

    def _best(self, scored: Scores, n: int, only: Filter) -> list[tuple[int, float]]:
        """Comparing titles is slow, so only the items that would be shown are compared."""
        heard_as, depth = self._unified.heard_as, n

        def is_shown(key: int) -> bool:
            if only != NO_FILTER and not only.admits(self._described(key)):
                return False
            item = self._item(key)
            ways = heard_as.get(item)
            if not ways and key < 0 and item not in self.owner.catalog:
                ways = [self._named(key)]
            return not (ways and self.owner.lookalikes.include(item, ways))

        while True:
            ranked = top(scored, self.evidence.excluded, depth, self._item)
            best = list(islice((pair for pair in ranked if is_shown(pair[0])), n))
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
        value = float(self._predictor.predict(keys_of([item], self.owner.domain))[0])
        return None if math.isnan(value) else round(value, 3)


def _rounded(score: float) -> int | float:
    """Whole votes stay whole."""
    return int(score) if score.is_integer() else float(f"{score:.6g}")
