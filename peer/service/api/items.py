"""Requests by which the owner finds items, and says which item a mark means."""

import asyncio
from collections.abc import Callable
from itertools import chain, zip_longest

from msgspec.structs import asdict

from peer.errors import InputError
from peer.items import naming
from peer.items.domains import FILMS
from peer.ratings import matching, merging
from peer.ratings.edit import Edit
from peer.ratings.entry import locate
from peer.ratings.owner import Owner
from peer.service import schema
from peer.service.advice import Advice
from peer.service.api.editing import advice_in, edited, marked, marked_item
from peer.service.api.routing import route
from peer.service.peer import Peer

SEARCH_POOL = 200  # of the titles that fit best, the best known come first


class ItemsApi:
    peer: Peer

    @route("GET", "/v1/search")
    async def search(self, query: schema.SearchQuery) -> schema.Found:
        """Items by title or id: in the catalog, among the owner's and among the neighbours'."""
        advices = advice_in(self.peer, query.domain)
        return await asyncio.to_thread(_search, self.peer.owner, advices, query)

    @route("PUT", "/v1/choices/{item}")
    async def settle(self, item: str, body: schema.Choice) -> schema.Settled:
        """Merge an item into the catalog's or the owner's that it is. Null says that it is none."""

        def plan(owner: Owner) -> merging.Outcome:
            domain, found = locate(owner, item)
            chosen = body.item and locate(owner, body.item, domain)[1]
            return merging.settle(owner, found, chosen)

        return await self._decide(plan)

    @route("PUT", "/v1/titles/{item}")
    async def rename(self, item: str, body: schema.Retitling) -> schema.Settled:
        """Give an item outside the catalog another title. If that names an item, they merge."""
        return await self._decide(
            lambda owner: merging.rename(owner, locate(owner, item)[1], body.title)
        )

    async def _decide(self, plan: Callable[[Owner], merging.Outcome]) -> schema.Settled:
        def planned(owner: Owner) -> tuple[Edit, merging.Outcome]:
            outcome = plan(owner)
            return outcome.edit, outcome

        _, item, dropped = await edited(self.peer, planned)
        shown = asdict(marked_item(self.peer.owner, item))
        return schema.Settled(**shown, dropped=dropped.value if dropped else None)


def _search(owner: Owner, advices: list[Advice], query: schema.SearchQuery) -> schema.Found:
    exact, alike = [], []
    for advice in advices:
        shelf, known = advice.owner, advice.known
        sources = shelf.catalog, known.unlisted
        exact += [marked(shelf, one) for one in matching.named(query.q, *sources)]
        fitting = known.by_fame(matching.search(query.q, *sources, max(query.n, SEARCH_POOL)))
        alike.append([marked(shelf, one) for one in fitting[: query.n]])
    in_turn = filter(None, chain.from_iterable(zip_longest(*alike)))  # each domain's best first
    # Whoever types "300" means the title sooner than the item with that number.
    numbered = [
        found for found in exact if found.item.isdecimal() and found.item == query.q.strip()
    ]
    named = [found for found in exact if found not in numbered]
    items = list({found.item: found for found in (*named, *in_turn, *numbered)}.values())
    domain = query.domain or FILMS
    try:
        new = schema.Marked(*naming.describe(query.q, domain=domain)[:2], domain=domain)
    except InputError:
        new = None
    return schema.Found(items[: query.n], exact, new, len(owner.shelf(domain).catalog))
