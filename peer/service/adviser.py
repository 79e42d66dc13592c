"""Keeps one `Advice` for each domain, and replaces it when anything that it rests on changes."""

import asyncio
import time

from peer.gossip.ages import DAY
from peer.gossip.node import Node
from peer.gossip.record import PROFILE
from peer.ratings.owner import Owner
from peer.ratings.unlisted import Indexes
from peer.recommend.communities import Community
from peer.recommend.memo import Memo
from peer.service.acquaintances import Acquaintances
from peer.service.advice import Advice
from peer.service.edition import Editions


class Adviser:
    def __init__(
        self, node: Node, editions: Editions, owner: Owner, acquaintances: Acquaintances
    ) -> None:
        self._acquaintances = acquaintances
        self._node = node
        self._editions = editions
        self._owner = owner
        self._community: tuple[object, Community | None] = None, None
        self.forget_answers()
        self._made: dict[str, tuple[object, Advice]] = {}
        self._memos: dict[str, tuple[object, Memo]] = {}
        self._indexes: dict[str, Indexes] = {}

    def follow(self, owner: Owner) -> None:
        self._owner = owner
        self._made.clear()
        self.forget_answers()

    def forget_answers(self) -> None:
        # A new dict, so that an answer still being made is not kept.
        self._answers: dict[str, bytes] = {}
        self._answered_on = _today()

    @property
    def answers(self) -> dict[str, bytes]:
        """Encoded, by query, until anything changes. So does the day, which reasons tell of."""
        if self._answered_on != _today():
            self.forget_answers()
        return self._answers

    @property
    def usual_domain(self) -> str:
        """The one with most of the owner's ratings. With none yet, the one with most neighbours."""
        owner, node = self._owner, self._node
        if owner.marks or owner.visits:
            return owner.main_domain
        return max([owner.main_domain, *node.domains], key=lambda domain: len(node.cache(domain)))

    async def community(self) -> Community | None:
        """The owner's, in the usual domain."""
        domain = self.usual_domain
        taste, known = self._owner.shelf(domain).taste, self._editions.communities.get(domain)
        if known is None:
            return None
        if self._community[0] != (taste, known):
            self._community = (taste, known), await asyncio.to_thread(known.community_of, taste)
        return self._community[1]

    def __call__(self, domain: str | None = None) -> Advice:
        node, domain = self._node, domain or self.usual_domain
        swarmix = node.caches.by_topic.get(PROFILE + domain)
        state = swarmix, swarmix and swarmix.revision, _today()
        made = self._made.get(domain)
        if made and made[0] == state:
            return made[1]
        entries = node.cache(domain)
        # A memo goes with the records that it was made from, so that it keeps none alive.
        basis = {entry.record.body_hash for entry in entries}, self._editions.versions.get(domain)
        kept = self._memos.get(domain)
        memo = kept[1] if kept and kept[0] == basis else Memo()
        indexes = self._indexes.get(domain) or Indexes(domain)
        advice = Advice(
            self._owner.shelf(domain),
            entries,
            self._editions.communities.get(domain),
            node.settings,
            node.scorer.similarities,
            self._acquaintances.labels([entry.record for entry in entries]),
            self._acquaintances.weights([entry.record for entry in entries]),
            memo,
            indexes,
        )
        if swarmix or domain in self._owner.catalogs:  # any word may be asked for
            self._made[domain] = state, advice
            self._memos[domain] = basis, memo
            self._indexes[domain] = indexes
        return advice


def _today() -> float:
    return time.time() // DAY
