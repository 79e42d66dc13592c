"""Who is in the swarm, as far as this peer knows, and the key that only they have.

Gossip is sealed under a key that changes with every removal and revocation. A peer without the
present key knocks. It is given the key, sealed to it alone, if its chain of invitations leads to
somebody known here through invites that are still good. So an old invite lets no new identity
in, while a member who slept through a removal is let in by anyone who remembers them.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from peer import codec
from peer.errors import RefusedError
from peer.gossip import wire
from peer.gossip.ages import Ages
from peer.gossip.events import Decreed, Event, MustStore
from peer.gossip.record import DECREE, Head, Read, Record, sign
from peer.members import admission
from peer.members.admission import Chain
from peer.members.decrees import Decree, Grant, Ruling, Standing
from peer.members.identity import Identity, fingerprint, seal_to
from peer.members.membership import Membership
from peer.members.roster import Roster
from peer.members.swarm import GossipKey


class Handover(codec.Shape):
    """What a knock's box holds."""

    key: GossipKey | None
    decrees: wire.Decrees


class _Held(NamedTuple):
    decree: Decree
    record: Record


class Gate:
    def __init__(
        self,
        identity: Identity,
        membership: Membership,
        read: Read,
        ages: Ages,
        events: list[Event],
    ) -> None:
        self.swarm = swarm = membership.swarm
        self.admission = membership.admission
        self.chain = admission.chain_of(identity.key, self.admission, swarm) or (
            admission.Step(identity.id),
        )
        self.key = membership.key
        self.roster = Roster()
        self.standing = Standing(fingerprint(swarm.founder))
        self.digest = b""  # of the decrees
        self.turned_away = False  # the last knock was not welcome
        self._identity = identity
        self._read = read
        self._ages = ages
        self._events = events
        self._decrees: dict[bytes, _Held] = {}

    @property
    def verdict(self) -> Decree | None:
        """The decree that has shut this peer out."""
        return self.standing.ban(self.chain)

    def is_admin(self, member: bytes) -> bool:
        return bool(self.swarm.founder) and member in self.standing.admins

    def admits(self, chain: Chain) -> bool:
        """Whether to take the records of a member that someone with the key passes on."""
        spent = self.roster.spent
        if spent and any(s.ticket and spent.get(s.ticket.id, s.member) != s.member for s in chain):
            return False
        return self.standing.ban(chain) is None

    def welcomes(self, chain: Chain) -> bool:
        """Whether a member may be given the key."""
        if not self.admits(chain):
            return False
        own = admission.members_of(self.chain)
        for place in reversed(range(len(chain))):
            member = chain[place].member
            if member in self.roster or member in own or self.is_admin(member):
                return True
            if self.standing.lapsed(chain, place) is not None:
                return False
        return True

    def hear_of(self, chain: Chain, alive: float) -> None:
        member, ticket = chain[-1]
        if ticket and ticket.once:
            self.roster.spent.setdefault(ticket.id, member)
        self.roster.hear(member, self._ages.now, alive)

    def came_too_late(self, chain: Chain) -> bool:
        """Whether we first heard of a member after their way in had closed, but before we knew."""
        for place, step in enumerate(chain):
            closed, heard = self.standing.lapsed(chain, place), self.roster.first_heard(step.member)
            if closed is not None and heard is not None and heard > closed:
                return not self.is_admin(step.member)
        return False

    # Decrees

    def parcels(self) -> list[wire.Parcel]:
        return [wire.Parcel(held.record.head, held.record.body) for held in self._decrees.values()]

    def decrees_by(self, signer: bytes) -> frozenset[bytes]:
        return frozenset(id_ for id_, held in self._decrees.items() if held.decree.signer == signer)

    def decree(self, ruling: Ruling) -> None:
        body, version = codec.encode(ruling), int(self._ages.now * 1000) + 1
        head = Head(self._identity.key, DECREE, version, 0, 0, fingerprint(body))
        record = sign(self._identity, self.swarm, head, body)
        self.enact(self.check([wire.Parcel(record.head, body)]))

    def check(self, parcels: Iterable[wire.Parcel]) -> dict[bytes, _Held]:
        """The decrees among these that are new here, or a refusal. Nothing changes yet."""
        news = {}
        for parcel in parcels:
            if (id_ := fingerprint(parcel.head)) in self._decrees:
                continue
            record = self._read(parcel.head, parcel.body, b"")
            if record.topic != DECREE or record.body is None or not record.is_signed:
                raise RefusedError("forged")
            decree = Decree(id_, record.author, record.version / 1000, _ruling(record.body))
            news[id_] = _Held(decree, record)
        return news

    def enact(self, news: dict[bytes, _Held], offered: GossipKey | None = None) -> None:
        """Take checked decrees, and the key that goes with all that we then know."""
        before = self.digest, self.key
        if news:
            every = self._decrees | news
            self.standing = self._standing(every.values())
            self._decrees = {id_: every[id_] for id_ in sorted(self.standing.in_force)}
            self.digest = fingerprint(b"".join(self._decrees))[:4] if self._decrees else b""
        bans = self.standing.bans
        fitting = [key for key in (self.key, offered) if key and key.bans == bans]
        if fitting:
            self.key = min(fitting)  # two peers may each have made one
        elif bans and self.digest != before[0]:
            self.key = GossipKey(self._identity.derive(b"gossip key" + self.swarm.id + bans), bans)
        if self.digest != before[0]:
            self._events.append(Decreed())
        if (self.digest, self.key) != before:
            self._events.append(MustStore())

    def _standing(self, held: Iterable[_Held]) -> Standing:
        return Standing(self.standing.founder, [one.decree for one in held])

    # Knocks

    def knock(self) -> wire.Knock:
        """It says who we are and no more, since a removed member can read it."""
        return wire.Knock(self._identity.key, self.admission)

    def hear(self, knock: wire.Knock) -> None:
        """Take what a knock brings for us."""
        chain = self._chain_of(knock)
        if knock.verdict:
            news = self.check(knock.verdict)
            if self._standing((self._decrees | news).values()).ban(self.chain):
                self.enact(news)
        if knock.box and self.welcomes(chain):
            handover = codec.decode(self._identity.unseal(knock.box), Handover)
            self.enact(self.check(handover.decrees), handover.key)
        if knock.to and self.welcomes(chain):
            self.turned_away = not knock.box

    def reply(self, knock: wire.Knock) -> wire.Knock:
        """The key for one who is welcome, and the reason for one who is removed."""
        chain, reply = self._chain_of(knock), self.knock()
        reply.to = chain[-1].member[: wire.SHORT_ID]
        if self.welcomes(chain):
            key = None if self.verdict else self.key
            reply.box = seal_to(knock.sender, codec.encode(Handover(key, self.parcels())))
            self.hear_of(chain, self._ages.now)
        elif ban := self.standing.ban(chain):
            reply.verdict = self._proof(ban)
        return reply

    def _chain_of(self, knock: wire.Knock) -> Chain:
        if (chain := admission.chain_of(knock.sender, knock.admission, self.swarm)) is None:
            raise RefusedError("uninvited")
        return chain

    def _proof(self, ban: Decree) -> Sequence[wire.Parcel]:
        """A decree, with the grant that entitles its signer."""
        return [
            wire.Parcel(record.head, record.body)
            for decree, record in self._decrees.values()
            if decree is ban or decree.ruling == Grant(ban.signer)
        ]


def _ruling(body: bytes) -> Ruling | None:
    try:
        ruling: Ruling = codec.decode(body, Ruling)  # type: ignore[arg-type]
    except RefusedError:
        return None
    return ruling
