"""Requests about the other members: listing, trusting, appointing and removing them."""

import asyncio

from msgspec import UNSET
from msgspec.structs import asdict, replace

from peer.errors import InputError, NotFoundError
from peer.gossip.record import Record, domain_of
from peer.members import trust
from peer.members.admission import Chain, members_of
from peer.members.decrees import Grant, Removal
from peer.service import opinions, schema
from peer.service.acquaintances import Note
from peer.service.api.routing import route
from peer.service.peer import Peer

SHORTEST_ID = 4


class MembersApi:
    peer: Peer

    @route("GET", "/v1/members")
    async def members(self) -> schema.Members:
        """The other members that this peer holds, and those whom the owner invited or trusts."""
        known = self.peer.acquaintances
        records = known.records()
        labels = {bytes.fromhex(m): label for m, label in known.labels([*records.values()]).items()}
        trusted = [m for m, note in known.book.notes.items() if (note.trust or 0) > trust.USUAL]
        listed = [
            self._member(m, records.get(m), labels) for m in dict.fromkeys([*records, *trusted])
        ]
        return schema.Members(sorted(listed, key=lambda one: (not one.name, one.label.casefold())))

    def _member(
        self, member: bytes, record: Record | None, labels: dict[bytes, str]
    ) -> schema.Member:
        known, gate = self.peer.acquaintances, self.peer.node.gate
        note = known.book.notes.get(member, Note())
        inviter = record.chain[-2].member if record and len(record.chain) > 1 else None
        held = (e.record for e in self.peer.node.caches.of(member) if len(e.record.profile))
        return schema.Member(
            id=member.hex(),
            name=record.name if record else note.name,
            nickname=known.nickname(record) if record else note.nickname,
            label=labels.get(member) or known.label(member),
            trust=trust.USUAL if note.trust is None else note.trust,
            last_heard=gate.roster.last_heard(member),
            invited_by=labels.get(inviter) or known.label(inviter) if inviter else None,
            admin=gate.is_admin(member),
            upgraded=not (record and record.former),
            domains=sorted(filter(None, (domain_of(one.topic) for one in held))),
        )

    async def _find(self, who: str) -> schema.Member:
        """By id or its start, or else by label, nickname or name. Never one of several."""
        members, text = (await self.members()).members, who.strip().casefold()
        start = text.removeprefix("#")
        by_id = [m for m in members if len(start) >= SHORTEST_ID and m.id.startswith(start)]
        by_name = [
            m
            for m in members
            if text in map(str.casefold, filter(None, (m.label, m.nickname, m.name)))
        ]
        found = [m for m in by_id if m.id == start] or [
            *{m.id: m for m in by_id + by_name}.values()
        ]
        if len(found) > 1:
            labels = ", ".join(f"{member.label} ({member.id[:8]})" for member in found)
            raise InputError(f"{who!r} could be any of {labels}. Give the id.")
        if found:
            return found[0]
        absent = self.peer.node.gate.roster.members
        if start in (member.hex() for member in absent):  # their entries have expired or gone
            return self._member(bytes.fromhex(start), None, {})
        raise NotFoundError(f"No member is called {who!r}. `swarmix members` lists them.")

    def _chains(self) -> dict[bytes, Chain]:
        """The owner's, and that of each member of whom a record is held."""
        node = self.peer.node
        return node.caches.chains() | {node.identity.id: node.gate.chain}

    def _behind(self, member: bytes) -> dict[bytes, list[bytes]]:
        """Each known member who came through this one, with the rest of their chain."""
        ways = map(members_of, self._chains().values())
        return {way[-1]: way[way.index(member) + 1 :] for way in ways if member in way[:-1]}

    @route("GET", "/v1/members/{who}")
    async def member(self, who: str) -> schema.MemberInFull:
        """One member, with their favourites, and where the owner agrees and differs."""
        peer, found = self.peer, await self._find(who)
        invited = {way[0] for way in self._behind(bytes.fromhex(found.id)).values()}
        labels = sorted(map(peer.acquaintances.label, invited))
        advices = [peer.advice(domain) for domain in found.domains]
        compared = await asyncio.to_thread(opinions.compare, advices, found.id)
        return schema.MemberInFull(**asdict(found), **compared._asdict(), invited=labels)

    @route("PATCH", "/v1/members/{who}")
    async def patch_member(self, who: str, body: schema.MemberPatch) -> schema.Member:
        """Set a nickname or trust, which are private."""
        peer, found = self.peer, await self._find(who)
        member, fields = bytes.fromhex(found.id), dict[str, object]()
        if body.nickname is not UNSET:
            fields["nickname"] = " ".join((body.nickname or "").split())
        if body.trust is not UNSET:
            fields["trust"] = body.trust
        if fields:
            await peer.acquaintances.note(member, name=found.name, **fields)
            peer.advice.follow(peer.owner)
            peer.react()
        return self._member(member, peer.acquaintances.records().get(member), {})

    @route("PUT", "/v1/admins/{who}")
    async def appoint(self, who: str) -> schema.Member:
        """Make an admin, who stays one until removed. Only the founder can."""
        peer, found = self.peer, await self._find(who)
        if not peer.node.is_founder:
            raise InputError("Only the founder can make an admin.")
        if not found.admin:
            await peer.decree(Grant(bytes.fromhex(found.id)))
        return replace(found, admin=True)

    @route("DELETE", "/v1/members/{who}")
    async def remove(self, who: str, query: schema.RemovalQuery | None = None) -> schema.Removed:
        """Remove a member for good. The swarm's key changes, and every invite so far ends."""
        peer, found = self.peer, await self._find(who)
        node, member = peer.node, bytes.fromhex(found.id)
        peer.check_may_remove()
        if found.admin and not peer.node.is_founder:
            raise InputError("Only the founder can remove an admin, and nobody the founder.")
        keeping = (query or schema.RemovalQuery()).invitees == "keep"
        behind = self._behind(member)
        kept = {way[0] for way in behind.values() if keeping}
        labels = {last: peer.acquaintances.label(last) for last in behind}
        chains = self._chains()
        await peer.decree(Removal(member, frozenset(kept), node.gate.decrees_by(member)))
        await peer.acquaintances.note(member, trust=None)
        gone = {last for last in behind if node.gate.standing.ban(chains[last])}
        return schema.Removed(
            [found.label, *sorted(labels[last] for last in gone)],
            sorted(labels[last] for last in behind.keys() - gone),
        )
