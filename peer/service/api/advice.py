"""Requests for recommendations, predictions and neighbours."""

import asyncio

from peer.errors import NotFoundError
from peer.recommend.methods import recommender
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
        advice = self.peer.advice()
        method = advice.method(query.method or None, query.default or None)
        if advice.is_light and recommender(method).quick:
            return advice.recommend(query.n, method, explain=query.explain)
        return await asyncio.to_thread(advice.recommend, query.n, method, explain=query.explain)

    @route("GET", "/v1/predictions/{item}")
    async def prediction(self, item: str) -> schema.Prediction:
        """The rating that the owner would probably give."""
        value = await asyncio.to_thread(self.peer.advice().predict, item)
        if value is None:
            raise NotFoundError("Neither a neighbour nor a community knows this item.")
        return schema.Prediction(item, value)

    @route("GET", "/v1/neighbors")
    async def neighbors(self) -> schema.Neighbors:
        """The voters, best first."""
        advice, partners = self.peer.advice(), self.peer.node.partners
        light = advice.is_light
        listed = []
        for voter in advice.voters if light else await asyncio.to_thread(lambda: advice.voters):
            entry = advice.entries[voter.id]
            address, timestamp = entry.record.address or None, entry.signed
            reachable, size = partners.reachable(entry), len(voter.profile)
            listed.append(
                schema.Neighbor(voter.id, address, timestamp, voter.similarity, reachable, size)
            )
        return schema.Neighbors(listed)
