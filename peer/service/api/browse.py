"""Requests by which the owner looks around: domains, genres, one item, and what friends rated."""

import asyncio

from msgspec.structs import asdict

from peer.items.outside import links
from peer.recommend.facets import genres_in, years_in
from peer.recommend.starters import starters
from peer.service import opinions, schema
from peer.service.api.editing import advice_in, found_item, marked
from peer.service.api.routing import route
from peer.service.peer import Peer


class BrowseApi:
    peer: Peer

    @route("GET", "/v1/domains")
    async def domains(self) -> schema.DomainList:
        """The domains in which the owner, an edition or a neighbour has anything."""
        owner, node = self.peer.owner, self.peer.node
        listed = []
        for domain in self.peer.domains:
            shelf = owner.shelf(domain)
            own = len(shelf.ratings), len(shelf.wanted)
            held = sum(bool(len(entry.record.profile)) for entry in node.cache(domain))
            listed.append(schema.DomainCounts(domain, *own, held, len(shelf.catalog)))
        return schema.DomainList(listed)

    @route("GET", "/v1/genres")
    async def genres(self, query: schema.InDomain | None = None) -> schema.GenreList:
        """The genres and the span of years by which a domain's lists can be filtered."""
        advice = self.peer.advice((query and query.domain) or None)
        facets = await asyncio.to_thread(lambda: advice.known.facets)
        genres = [schema.GenreCount(*counted) for counted in genres_in(facets).items()]
        return schema.GenreList(advice.owner.domain, genres, *years_in(facets))

    @route("GET", "/v1/items/{item}")
    async def item(self, item: str, query: schema.InDomain | None = None) -> schema.ItemInFull:
        """One item: the owner's mark, the friends' ratings, the likely stars, and links."""
        advice, known = await found_item(self.peer, item, (query and query.domain) or None)

        def answer() -> schema.ItemInFull:
            shown = asdict(marked(advice.owner, known)) | asdict(advice.known.shown(known))
            shown["aliases"] = known.aliases
            return schema.ItemInFull(
                **shown,
                friends=opinions.opinions_of(advice, known.item),
                prediction=advice.predict(known.item),
                reason=advice.reason_for(known.item, advice.method(default="next")),
                links=[schema.Link(*link) for link in links(known, advice.owner.domain)],
            )

        return await asyncio.to_thread(answer)

    @route("GET", "/v1/activity")
    async def activity(self, query: schema.ActivityQuery | None = None) -> schema.Activity:
        """What the neighbours rated lately, the newest first."""
        query = query or schema.ActivityQuery()
        advices = advice_in(self.peer, query.domain or None)
        return schema.Activity(await asyncio.to_thread(opinions.activity, advices, query.n))

    @route("GET", "/v1/starters")
    async def starters(self, query: schema.StartersQuery | None = None) -> schema.Starters:
        """A few items to rate first: widely known, disputed, and unlike each other."""
        query = query or schema.StartersQuery()
        advice = self.peer.advice(query.domain or None)

        def answer() -> schema.Starters:
            known, keys = advice.known, starters(advice.evidence, query.n).tolist()
            new = (key for key in keys if not known.is_familiar(key))
            return schema.Starters(advice.owner.domain, [known.shown(known.by_key(k)) for k in new])

        return await asyncio.to_thread(answer)
