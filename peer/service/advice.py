"""What a peer would tell its owner, given one state of the ratings, cache and communities."""

import time
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from peer.gossip.ages import DAY
from peer.gossip.entry import Entry
from peer.gossip.settings import Settings
from peer.profile import EMPTY, key_of, keys_of
from peer.ratings.shelf import Shelf
from peer.ratings.unlisted import Indexes
from peer.recommend.communities import Communities
from peer.recommend.evidence import Evidence, Neighbor, ranked
from peer.recommend.memo import Memo
from peer.recommend.methods import Method, usual_method
from peer.recommend.prediction import Predictor
from peer.recommend.question import PLAIN, Question
from peer.recommend.similarity import Similarity
from peer.service.answer import Answer, likely
from peer.service.known import Known
from peer.service.schema import Recommendations
from peer.stack import Stack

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
        names: Mapping[str, str] | None = None,
        weights: Mapping[str, float] | None = None,
        memo: Memo | None = None,
        indexes: Indexes | None = None,
    ) -> None:
        """`names` and `weights` are by id. Otherwise a neighbour has their own name, and 1."""
        self.owner = owner
        self.communities = communities
        self.entries = {entry.record.author.hex(): entry for entry in cache}
        self._memo, self._indexes = memo or Memo(), indexes
        self._weights = weights or {}
        self._held = [
            Neighbor(
                id_,
                # Whoever has no say does not get to name items or join their aliases either.
                entry.record.profile if self._weights.get(id_, 1) else EMPTY,
                entry.similarity,
                (names or {}).get(id_) or entry.record.name,
                self._weights.get(id_, 1.0),
                entry.over_quota,
            )
            for id_, entry in sorted(self.entries.items())  # in an order that no rating changes
        ]
        self._profiles = [neighbor.profile for neighbor in self._held]
        self._settings = settings
        self._similarity = similarity
        self.known = Known(owner, self._profiles, communities, self._memo, indexes)

    def hearing(self, members: Collection[str]) -> Advice:
        """The same, for a question about these members, in which even the distrusted are heard."""
        unheard = {member: 1.0 for member in members if self._weights.get(member) == 0}
        if not unheard:
            return self
        cache, names = list(self.entries.values()), {one.id: one.name for one in self._held}
        shared = self.communities, self._settings, self._similarity
        weights = {**self._weights, **unheard}
        return Advice(self.owner, cache, *shared, names, weights, indexes=self._indexes)

    def method(
        self, asked: Method | None = None, default: Method | None = None, question: Question = PLAIN
    ) -> Method:
        """The one asked for, else the owner's preference, else `default`, else the usual one."""
        usual = usual_method(
            edition=self.communities is not None,
            ratings=bool(len(self.owner.taste)),
            all_voters=sum(p is not EMPTY for p in self._profiles) >= self._settings.neighbors,
            other_tastes=bool(question.like or question.company),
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
    def evidence(self) -> Evidence:
        owner, known, settings = self.owner, self.known, self._settings
        profiles = known.profiles
        scores = [neighbor.similarity for neighbor in self._held]
        if owner.taste is not owner.shared or profiles != self._profiles:
            # Private ratings re-rank here, where no other peer can tell.
            scores = self._similarity(owner.taste, Stack(profiles)).tolist()
        neighbors = ranked(
            neighbor._replace(profile=profile, similarity=score)
            for neighbor, profile, score in zip(self._held, profiles, scores, strict=True)
        )
        return Evidence(
            owner.own,
            owner.taste,
            known.excluded,
            neighbors,
            settings.neighbors,
            settings.liked,
            self.communities,
            int(time.time() // DAY),
            owner.wanted,
            lambda: known.facets,
            self._memo,
        )

    @property
    def voters(self) -> Sequence[Neighbor]:
        return self.evidence.voters

    def recommend(
        self,
        n: int = 10,
        method: Method | None = None,
        *,
        explain: bool = False,
        question: Question = PLAIN,
        owner_id: str = "",
    ) -> Recommendations:
        advice, method = self.hearing(question.company), self.method(method, question=question)
        answer = Answer(question, method, self.owner, advice.known, advice.evidence)
        return answer.listed(n, explain=explain, owner_id=owner_id)

    def reason_for(self, item: str, method: Method) -> str | None:
        answer = Answer(PLAIN, method, self.owner, self.known, self.evidence)
        return answer.reason_for(key_of(item, self.owner.domain))

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.evidence)

    def predict(self, item: str) -> float | None:
        keys = keys_of([self.known.resolve(item)], self.owner.domain)
        return likely(self._predictor.predict(keys))[0]
