"""What the owner can ask of a peer. `routes` puts each method on HTTP."""

import asyncio
from collections.abc import Callable

import msgspec
from msgspec import UNSET

from peer.errors import InputError, NotFoundError, RefusedError
from peer.gossip.address import is_local
from peer.gossip.swarm import Invite
from peer.profile import Described
from peer.ratings import identity, matching
from peer.ratings.edit import RESUME, Edit, visiting
from peer.ratings.marks import Changes, State
from peer.ratings.owner import Entered, Owner, Preferences
from peer.ratings.report import Report
from peer.service import membership, schema
from peer.service.advice import Advice
from peer.service.edition import Content
from peer.service.gossiper import Gossiper
from peer.service.peer import Peer
from peer.service.status import shared, status
from peer.service.traffic import Traffic

FAREWELLS = 8


class Api:
    def __init__(
        self, peer: Peer, gossiper: Gossiper, traffic: Traffic, address: str, token: str
    ) -> None:
        self.peer = peer
        self.traffic = traffic
        self.address = address
        self.token = token
        self.stopped = asyncio.Event()  # set when the peer has left, and should be shut down
        self.gossiper = gossiper
        self._callers: int | None = None  # incoming exchanges before the withdrawal

    # Advice

    async def recommendations(
        self, query: schema.RecommendationQuery | None = None
    ) -> schema.Recommendations:
        """The best items that the owner does not know yet."""
        query = query or schema.RecommendationQuery()
        advice, method = self.peer.advice, query.method or None
        if advice.is_light(method):
            return advice.recommend(query.n, method, explain=query.explain)
        return await asyncio.to_thread(advice.recommend, query.n, method, explain=query.explain)

    async def prediction(self, item: str) -> schema.Prediction:
        """The rating that the owner would probably give."""
        value = await asyncio.to_thread(self.peer.advice.predict, item)
        if value is None:
            raise NotFoundError("Neither a neighbour nor a community knows this item.")
        return schema.Prediction(item, value)

    async def neighbors(self) -> schema.Neighbors:
        """The voters, best first."""
        advice, partners = self.peer.advice, self.peer.node.partners
        light = advice.is_light("most-frequent")
        listed = []
        for voter in advice.voters if light else await asyncio.to_thread(lambda: advice.voters):
            entry = advice.entries[voter.id]
            address, timestamp = entry.item.address or None, entry.item.timestamp / 1000
            reachable, size = partners.reachable(entry), len(voter.profile)
            listed.append(
                schema.Neighbor(voter.id, address, timestamp, voter.similarity, reachable, size)
            )
        return schema.Neighbors(listed)

    async def search(self, query: schema.SearchQuery) -> schema.Found:
        """Items by title or id: in the catalog, among the owner's and among the neighbours'."""
        return await asyncio.to_thread(_search, self.peer.advice, query)

    # What the owner enters

    async def ratings(self) -> schema.Ratings:
        """Every rating that the owner gave, private ones too."""
        return schema.Ratings(self.peer.owner.ratings)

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

    async def rate(self, item: str, body: schema.Rating) -> schema.Marked:
        """Rate one item. It stays private or shared, as it was, unless `private` says."""
        return await self._mark(item, body, "rated", body.value, body.private)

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
                aliases = *identity.as_alias(item), *body.aliases
                known = identity.describe(body.title, aliases)._replace(item=placed)
            mark = owner.marked(known, state, value, private)
            if mark.aliases and placed not in owner.catalog and placed not in owner.marks:
                mark = matching.rematch({**owner.marks, placed: mark}, owner.catalog)[placed]
                placed = mark.item
            return {placed: mark}

        await self._change(changes)
        return _marked(self.peer.owner, Described(placed))

    async def unrate(self, item: str) -> None:
        """Remove an item's rating or mark."""
        await self._change(lambda owner: {owner.resolve(item): None})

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

    async def marks(self) -> schema.Marks:
        """Everything that the owner rated, marked or visited, with titles."""
        owner = self.peer.owner
        listed = (_marked(owner, Described(item)) for item in {**owner.marks, **owner.derived})
        return schema.Marks(await asyncio.to_thread(list, listed))

    async def import_file(self, query: schema.ImportQuery, body: bytes) -> Report:
        """Import from Letterboxd, IMDb, MovieLens, Trakt, Goodreads, Swarmix or a plain table."""
        from peer.ratings.imports import plan_import  # seldom needed, so not kept in memory
        from peer.ratings.tables import scale_in

        reports = []
        scale = scale_in(query.scale) if query.scale else None

        def edit(owner: Owner) -> Edit:
            plan = plan_import(body, query.name, owner, private=query.private, scale=scale)
            reports.append(plan.report)
            return Edit() if query.dry_run else plan.edit

        await self.peer.edit(edit)
        return reports[0]

    async def export(self) -> bytes:
        """Everything that the owner entered, as a CSV that import restores."""
        from peer.ratings.export import export

        return await asyncio.to_thread(export, await self.export_json())

    async def export_json(self) -> Entered:
        """Everything that the owner entered, as JSON that import restores."""
        owner = self.peer.owner
        return await asyncio.to_thread(lambda: owner.entered)

    async def add_events(self, body: schema.Events) -> schema.Logged:
        """Log visits. They never leave the peer."""
        await self.peer.edit(
            lambda owner: Edit().logging(body.events, visiting(owner, body.events))
        )
        return schema.Logged(len(self.peer.owner.visits), self.peer.owner.derived)

    async def clear_events(self) -> None:
        """Forget every visit, and the ratings derived from them."""
        await self.peer.edit(lambda _: Edit(clear_visits=True))

    async def preferences(self) -> Preferences:
        """The owner's method, and what they share."""
        return self.peer.owner.preferences

    async def patch_preferences(self, body: schema.PreferencesPatch) -> Preferences:
        """Change some preferences."""
        given = {k: v for k, v in msgspec.structs.asdict(body).items() if v is not UNSET}
        await self.peer.edit(lambda owner: Edit().preferring(owner, given))
        return await self.preferences()

    # The swarm

    async def status(self) -> schema.Status:
        """How the peer is doing."""
        return await status(self.peer, self.gossiper, self.traffic)

    async def shared(self) -> schema.Shared:
        """Exactly what other peers receive."""
        return await asyncio.to_thread(shared, self.peer.node.own.item, self.peer.owner.catalog)

    async def invite(self) -> schema.Invite:
        """What a friend needs to join. It holds the swarm's key."""
        addresses = self.peer.node.doors()
        warning = None
        if all(map(is_local, addresses)):
            warning = (
                "This invite works only on this machine. For friends elsewhere, restart with"
                " --listen 0.0.0.0:7470, and --advertise HOST:PORT behind a router."
            )
        invite = Invite(self.peer.membership.swarm, addresses)
        return schema.Invite(invite.encode(), addresses, warning)

    async def set_buddies(self, body: schema.Buddies) -> schema.Buddies:
        """Replace the addresses that the peer falls back on."""
        await self.peer.set_buddies(membership.checked(body.buddies))
        return schema.Buddies(self.peer.membership.buddies)

    async def publish(self, body: bytes) -> schema.Published:
        """Sign and spread a catalog and communities. Only the founder may."""
        try:
            content = await asyncio.to_thread(Content.decode, body)
        except RefusedError:
            raise InputError("That is not an edition. Use `swarmix publish`.") from None
        edition = await asyncio.shield(self.peer.publish(content))
        return schema.Published(edition.number, len(self.peer.owner.catalog), len(edition.content))

    async def leave(self) -> schema.Left:
        """Withdraw the profile, forget the swarm and stop. The owner's ratings stay."""
        peer, node = self.peer, self.peer.node
        before = peer.owner.preferences
        if before.share == "all":
            silent = msgspec.structs.replace(before, share="none")
            await peer.edit(lambda _: Edit(preferences=silent, facts={RESUME: True}))
        if before.share == "all" or self._callers is None:
            self._callers = node.incoming
        # Friends behind NAT hear of it only when they call.
        told = await self.gossiper.spread(FAREWELLS, seconds=16) or node.incoming - self._callers
        if peer.has_met and node.own.item.withdrawn and told <= 0:
            return schema.Left(False, 0)  # it stays, sharing nothing, until somebody hears
        peer.has_left = True
        self.stopped.set()
        return schema.Left(True, max(told, 0))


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
        new = schema.Titled(*identity.describe(query.q)[:2])
    except InputError:
        new = None
    items = [_marked(owner, known) for known in list(alike.values())[: query.n]]
    return schema.Found(items, [_marked(owner, known) for known in exact], new)
