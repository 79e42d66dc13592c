"""Requests that make, list and revoke invites."""

import asyncio
import secrets
import time
from functools import cached_property

from msgspec.structs import replace

from peer.errors import InputError, NotFoundError
from peer.gossip.address import is_local
from peer.members import admission
from peer.members.decrees import Removal, Revocation
from peer.members.invite import Invite, Pass
from peer.service import schema
from peer.service.acquaintances import Invitation
from peer.service.api.members import SHORTEST_ID
from peer.service.api.routing import route
from peer.service.peer import Peer
from peer.transport.advertiser import Advertiser

MAX_INVITES = 500
FIRST_RELEASE = "first-release"  # the id of all invites that were made under protocol version 1


class InvitesApi:
    peer: Peer
    advertiser: Advertiser

    @route("GET", "/v1/invite")
    async def invite(self) -> schema.Invite:
        """The usual invite, which any number of friends can use until it is revoked."""
        async with self._making_the_usual:
            for made in reversed(self.peer.acquaintances.book.invitations):
                if not (made.name or made.once) and self._state(made) == "open":
                    return self._spelled_out(made)
            return await self.make_invite(schema.InviteRequest())

    @cached_property
    def _making_the_usual(self) -> asyncio.Lock:
        """Of two made at once, the owner would revoke one and leave the other open."""
        return asyncio.Lock()

    @route("POST", "/v1/invites")
    async def make_invite(self, body: schema.InviteRequest) -> schema.Invite:
        """A new invite, which may be for somebody by name, and for a single use."""
        node, book = self.peer.node, self.peer.acquaintances.book
        if node.gate.verdict or node.gate.key is None:
            raise InputError(
                "This peer is not a member, so it cannot invite. See `swarmix status`."
            )
        if body.once and node.swarm.entry == "name":
            raise InputError("Anyone who knows this swarm's name can join, so no invite is single.")
        if sum(self._state(made) == "open" for made in book.invitations) >= MAX_INVITES:
            raise InputError(f"{MAX_INVITES} invites are open, which is the limit. Revoke some.")
        seed, era = secrets.token_bytes(16), node.gate.standing.era
        ticket = self._pass(seed, era, body.once).ticket
        made = Invitation(seed, ticket.id, " ".join(body.name.split()), body.once, era, time.time())
        await self.peer.acquaintances.change(
            lambda book: replace(book, invitations=(*book.invitations[1 - 2 * MAX_INVITES :], made))
        )
        return self._spelled_out(made)

    def _pass(self, seed: bytes, era: int, once: bool) -> Pass:
        node, own = self.peer.node, self.peer.node.gate.admission
        secret = node.identity.derive(b"ticket" + seed)
        return Pass(own, admission.issue(node.identity, own, node.swarm, secret, era, once), secret)

    def invite_warning(self) -> str | None:
        """Why an invite made now may not lead a friend here."""
        if not self.peer.has_mailbox and all(map(is_local, self.peer.node.invite_addresses())):
            return (
                "This invite works only on this machine. For friends elsewhere, restart with"
                " --mailbox FOLDER, or with --listen 0.0.0.0:7470 if they can reach this machine."
            )
        return self.advertiser.problem or self.peer.problems.get("mailbox")

    def _spelled_out(self, made: Invitation) -> schema.Invite:
        node = self.peer.node
        addresses = node.invite_addresses()
        if self.peer.has_mailbox:
            addresses = [address for address in addresses if not is_local(address)]
        # Whoever finds a used single-use invite must not be able to read with it.
        key = None if made.once else node.gate.key
        # After a removal, only the inviter's word tells an old member from a removed one's puppet.
        residents = filter(None, map(node.partners.residents.get, addresses if made.era else ()))
        introduced = tuple(member for member in residents if member in node.gate.roster)
        pass_ = self._pass(made.seed, made.era, made.once)
        invite = Invite(node.swarm, addresses, key, pass_, introduced)
        return schema.Invite(_id(made), invite.encode(), addresses, self.invite_warning())

    def _state(self, made: Invitation) -> schema.InviteState:
        gate = self.peer.node.gate
        if made.ticket in gate.roster.spent:
            return "used"
        if gate.standing.is_revoked(self.peer.node.identity.id, made.ticket):
            return "revoked"
        return "ended" if made.era < gate.standing.era else "open"

    @route("GET", "/v1/invites")
    async def invites(self) -> schema.Invitations:
        """The invites that this peer has made."""
        known, gate = self.peer.acquaintances, self.peer.node.gate
        records = list(known.records().values())
        labels, users = known.labels(records), dict[bytes, list[str]]()
        for record in records:
            ticket = record.chain[-1].ticket
            users.setdefault(ticket.id if ticket else b"", []).append(labels[record.author.hex()])
        listed = [
            schema.Invitation(
                _id(made),
                made.name,
                made.once,
                made.made,
                self._state(made),
                users.get(made.ticket, []),
            )
            for made in known.book.invitations
        ]
        if gate.swarm.entry == "key":
            state: schema.InviteState = "ended" if gate.standing.era else "open"
            listed.insert(
                0, schema.Invitation(FIRST_RELEASE, "", False, None, state, users.get(b"", []))
            )
        return schema.Invitations(listed)

    def _invitation(self, start: str) -> Invitation:
        """By its id, or the first four or more digits of it."""
        found = [
            made
            for made in self.peer.acquaintances.book.invitations
            if len(start) >= SHORTEST_ID and _id(made).startswith(start.lower())
        ]
        if not found:
            raise NotFoundError(f"You made no invite {start!r}. `swarmix invites` lists them.")
        if len(found) > 1:
            raise InputError(f"{start!r} could be any of {', '.join(map(_id, found))}.")
        return found[0]

    @route("DELETE", "/v1/invites/{invite}")
    async def revoke(self, invite: str) -> None:
        """End an invite, which changes the swarm's key. Those who came by it stay."""
        peer = self.peer
        if invite == FIRST_RELEASE and peer.node.swarm.entry == "key":
            peer.check_may_remove()
            return await peer.decree(Removal(None))
        made = self._invitation(invite)
        if peer.node.swarm.entry == "name":
            raise InputError("Anyone who knows this swarm's name can join, with or without it.")
        if self._state(made) == "open":
            await peer.decree(Revocation(made.ticket))
        return None


def _id(made: Invitation) -> str:
    return made.ticket.hex()[:8]
