"""Requests for recommendations, predictions and neighbours."""

import asyncio
from functools import partial

from peer.errors import NotFoundError
from peer.recommend.filters import NO_FILTER, Filter
from peer.recommend.methods import METHODS, recommender
from peer.service import schema
from peer.service.api.routing import route
from peer.service.peer import Peer


class AdviceApi:
    peer: Peer

    @route("GET", "/v1/recommendations")
    async def recommendations(
        self, query: schema.RecommendationQuery | None = None
    ) -> schema.Recommendations:
        """The best items that the owner does not know yet."""
        query = query or schema.RecommendationQuery()
        advice = self.peer.advice(query.domain or None)
        method = advice.method(query.method or None, query.default or None)
        only = Filter(query.genre or None, query.since or None, query.until or None)
        recommend = partial(advice.recommend, query.n, method, explain=query.explain, only=only)
        if advice.is_light and recommender(method).quick and only == NO_FILTER:
            return recommend()
        return await asyncio.to_thread(recommend)

    @route("GET", "/v1/methods")
    async def methods(self) -> schema.Methods:
        """The ways to recommend, each with a label and a sentence to show."""
        listed = []
        for method in METHODS:
            described = recommender(method)
            listed.append(schema.MethodInWords(method, described.label, described.about))
        return schema.Methods(listed)

    @route("GET", "/v1/predictions/{item}")
    async def prediction(
        self, item: str, query: schema.InDomain | None = None
    ) -> schema.Prediction:
        """The rating that the owner would probably give."""
        peer = self.peer
        known = (query and query.domain) or peer.owner.domain_of(item)
        for domain in [known] if known else peer.domains:
            value = await asyncio.to_thread(peer.advice(domain).predict, item)
            if value is not None:
                return schema.Prediction(item, value)
        raise NotFoundError("Neither a neighbour nor a community knows this item.")

    @route("GET", "/v1/neighbors")
    async def neighbors(self, query: schema.InDomain | None = None) -> schema.Neighbors:
        """The voters, best first."""
        advice = self.peer.advice((query and query.domain) or None)
        voters = (
            advice.voters if advice.is_light else await asyncio.to_thread(lambda: advice.voters)
        )
        listed = []
        for voter in voters:
            entry = advice.entries[voter.id]
            listed.append(
                schema.Neighbor(
                    voter.id,
                    entry.record.address or None,
                    entry.signed,
                    voter.similarity,
                    self.peer.node.partners.reachable(entry),
                    len(voter.profile),
                    voter.name or None,
                )
            )
        return schema.Neighbors(listed)
