"""Requests about the peer and its place in the swarm."""

import asyncio

import msgspec

from peer.errors import InputError, RefusedError
from peer.gossip.address import is_local
from peer.items.domains import FILMS
from peer.members import membership
from peer.members.swarm import Invite
from peer.ratings.edit import RESUME, Edit
from peer.service import schema
from peer.service.api.routing import route
from peer.service.edition import Content
from peer.service.gossiper import Gossiper
from peer.service.peer import Peer
from peer.service.status import shared, status
from peer.transport.traffic import Traffic

FAREWELLS = 8


class SwarmApi:
    peer: Peer
    gossiper: Gossiper
    traffic: Traffic
    stopped: asyncio.Event
    _callers: int | None = None  # incoming exchanges before the withdrawal

    @route("GET", "/v1/status")
    async def status(self) -> schema.Status:
        """How the peer is doing."""
        return await status(self.peer, self.gossiper, self.traffic)

    @route("GET", "/v1/shared")
    async def shared(self) -> schema.Shared:
        """Exactly what other peers receive."""
        return await asyncio.to_thread(
            shared, self.peer.node.own.item, self.peer.owner.shelf(FILMS).catalog
        )

    @route("GET", "/v1/invite")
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

    @route("PUT", "/v1/buddies")
    async def set_buddies(self, body: schema.Buddies) -> schema.Buddies:
        """Replace the addresses that the peer falls back on."""
        await self.peer.set_buddies(membership.checked(body.buddies))
        return schema.Buddies(self.peer.membership.buddies)

    @route("POST", "/v1/edition")
    async def publish(self, body: bytes) -> schema.Published:
        """Sign and spread a catalog and communities. Only the founder may."""
        try:
            content = await asyncio.to_thread(Content.decode, body)
        except RefusedError:
            raise InputError("That is not an edition. Use `swarmix publish`.") from None
        edition = await asyncio.shield(self.peer.publish(content))
        return schema.Published(
            edition.number, len(self.peer.owner.shelf(FILMS).catalog), len(edition.content)
        )

    @route("POST", "/v1/leave")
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
