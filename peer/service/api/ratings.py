"""Requests by which the owner enters, finds and takes away their ratings."""

import asyncio
from collections.abc import Callable

import msgspec
from msgspec import UNSET

from peer.errors import InputError
from peer.imports.report import Report
from peer.items import naming
from peer.items.described import Described
from peer.ratings import matching
from peer.ratings.edit import Edit, visiting
from peer.ratings.marks import Changes, State
from peer.ratings.owner import Entered, Owner, Preferences
from peer.service import schema
from peer.service.advice import Advice
from peer.service.api.routing import route
from peer.service.peer import Peer


class RatingsApi:
    peer: Peer

    @route("GET", "/v1/search")
    async def search(self, query: schema.SearchQuery) -> schema.Found:
        """Items by title or id: in the catalog, among the owner's and among the neighbours'."""
        return await asyncio.to_thread(_search, self.peer.advice, query)

    @route("GET", "/v1/ratings")
    async def ratings(self) -> schema.Ratings:
        """Every rating that the owner gave, private ones too."""
        return schema.Ratings(self.peer.owner.ratings)

    @route("PATCH", "/v1/ratings")
    async def patch_ratings(self, body: schema.RatingsPatch) -> schema.Ratings:
        """Set some ratings and remove those that are null, all or nothing."""
        advice = self.peer.advice

        def changes(owner: Owner) -> Changes:
            ratings = {owner.resolve(item): value for item, value in body.ratings.items()}
            return {
                item: None
                if value is None
                else owner.marked(advice.describe(item), "rated", value, body.private)
                for item, value in ratings.items()
            }

        await self._change(changes)
        return await self.ratings()

    @route("PUT", "/v1/ratings/{item}")
    async def rate(self, item: str, body: schema.Rating) -> schema.Marked:
        """Rate one item. It stays private or shared, as it was, unless `private` says."""
        return await self._mark(item, body, "rated", body.value, body.private)

    @route("PUT", "/v1/marks/{item}")
    async def mark(self, item: str, body: schema.Marking) -> schema.Marked:
        """Mark an item seen or not interesting, which is private. A rating stays."""
        return await self._mark(item, body, body.state, None, None)

    async def _mark(
        self,
        item: str,
        body: schema.Rating | schema.Marking,
        state: State,
        value: float | None,
        private: bool | None,
    ) -> schema.Marked:
        advice, placed = self.peer.advice, item

        def changes(owner: Owner) -> Changes:
            nonlocal placed
            placed = owner.resolve(item, titles=not body.title)
            known = advice.describe(placed)
            if body.title and (body.aliases or not known.title):
                aliases = *naming.as_alias(item), *body.aliases
                known = naming.describe(body.title, aliases)._replace(item=placed)
            mark = owner.marked(known, state, value, private)
            if mark.aliases and placed not in owner.catalog and placed not in owner.marks:
                mark = matching.rematch({**owner.marks, placed: mark}, owner.catalog)[placed]
                placed = mark.item
            return {placed: mark}

        await self._change(changes)
        return _marked(self.peer.owner, Described(placed))

    @route("DELETE", "/v1/ratings/{item}")
    async def unrate(self, item: str) -> None:
        """Remove an item's rating or mark."""
        await self._change(lambda owner: {owner.resolve(item): None})

    @route("PUT", "/v1/choices/{item}")
    async def settle(self, item: str, body: schema.Choice) -> schema.Marked:
        """Say which catalog item an item outside it is, or null for none."""
        placed = item

        def edit(owner: Owner) -> Edit:
            nonlocal placed
            old, chosen = owner.resolve(item), body.item and owner.resolve(body.item)
            changes, placed = (
                matching.settle(owner.marks, old, chosen, owner.catalog),
                chosen or old,
            )
            mark = changes[placed]
            # Its visits go along, unless that would show others a choice that is private.
            names = {old: mark.described} if mark and mark.is_public else {}
            return Edit(changes).renaming(owner, names)

        await self.peer.edit(edit)
        return _marked(self.peer.owner, Described(placed))

    async def _change(self, changes: Callable[[Owner], Changes]) -> None:
        await self.peer.edit(lambda owner: Edit(changes(owner)))

    @route("GET", "/v1/marks")
    async def marks(self) -> schema.Marks:
        """Everything that the owner rated, marked or visited, with titles."""
        owner = self.peer.owner
        listed = (_marked(owner, Described(item)) for item in {**owner.marks, **owner.derived})
        return schema.Marks(await asyncio.to_thread(list, listed))

    @route("POST", "/v1/import")
    async def import_file(self, query: schema.ImportQuery, body: bytes) -> Report:
        """Import from Letterboxd, IMDb, MovieLens, Trakt, Goodreads, Swarmix or a plain table."""
        from peer.imports.plan import plan_import  # seldom needed, so not kept in memory
        from peer.imports.tables import scale_in

        reports = []
        scale = scale_in(query.scale) if query.scale else None

        def edit(owner: Owner) -> Edit:
            plan = plan_import(body, query.name, owner, private=query.private, scale=scale)
            reports.append(plan.report)
            return Edit() if query.dry_run else plan.edit

        await self.peer.edit(edit)
        return reports[0]

    @route("GET", "/v1/export", "text/csv; charset=utf-8")
    async def export(self) -> bytes:
        """Everything that the owner entered, as a CSV that import restores."""
        from peer.ratings.export import export

        return await asyncio.to_thread(export, await self.export_json())

    @route("GET", "/v1/export.json")
    async def export_json(self) -> Entered:
        """Everything that the owner entered, as JSON that import restores."""
        owner = self.peer.owner
        return await asyncio.to_thread(lambda: owner.entered)

    @route("POST", "/v1/events")
    async def add_events(self, body: schema.Events) -> schema.Logged:
        """Log visits. They never leave the peer."""
        await self.peer.edit(
            lambda owner: Edit().logging(body.events, visiting(owner, body.events))
        )
        return schema.Logged(len(self.peer.owner.visits), self.peer.owner.derived)

    @route("DELETE", "/v1/events")
    async def clear_events(self) -> None:
        """Forget every visit, and the ratings derived from them."""
        await self.peer.edit(lambda _: Edit(clear_visits=True))

    @route("GET", "/v1/preferences")
    async def preferences(self) -> Preferences:
        """The owner's method, and what they share."""
        return self.peer.owner.preferences

    @route("PATCH", "/v1/preferences")
    async def patch_preferences(self, body: schema.PreferencesPatch) -> Preferences:
        """Change some preferences."""
        given = {k: v for k, v in msgspec.structs.asdict(body).items() if v is not UNSET}
        await self.peer.edit(lambda owner: Edit().preferring(owner, given))
        return await self.preferences()


def _marked(owner: Owner, known: Described) -> schema.Marked:
    item, catalog = known.item, owner.catalog
    mark = owner.marks.get(item)
    title = catalog.title(item) or (mark or owner.visited.get(item) or known).title or None
    sent = owner.shared_value(item)
    if mark:
        listed = (other for other in mark.candidates if other in catalog)
        candidates = [schema.Titled(other, catalog.title(other)) for other in listed]
        private = not mark.is_public
        aliases = () if item in catalog else mark.aliases
        return schema.Marked(
            item, title, mark.state, mark.value, private, candidates, aliases, sent
        )
    if item in owner.derived:
        private = not owner.preferences.share_interest
        return schema.Marked(item, title, "visited", owner.derived[item], private, shared=sent)
    return schema.Marked(item, title)


def _search(advice: Advice, query: schema.SearchQuery) -> schema.Found:
    owner = advice.owner
    sources = owner.catalog, owner.marks, advice.heard_of
    exact = matching.named(query.q, *sources)
    alike = {known.item: known for known in (*exact, *matching.search(query.q, *sources, query.n))}
    try:
        new = schema.Titled(*naming.describe(query.q)[:2])
    except InputError:
        new = None
    items = [_marked(owner, known) for known in list(alike.values())[: query.n]]
    return schema.Found(items, [_marked(owner, known) for known in exact], new)
