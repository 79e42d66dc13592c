"""Decrees: who is an admin, who is removed, and which invites are revoked.

What they add up to depends on the set alone, so peers that hear them in any order agree.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Annotated, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from peer import codec
from peer.members.admission import Chain, members_of
from peer.members.identity import fingerprint

MAX_REVOCATIONS = 512  # the newest count, and those of used invites are the first to go
MAX_REMOVALS = 1024
MAX_VOUCHED = 48

Id = Annotated[bytes, Meta(min_length=16, max_length=16)]
Ids = Annotated[frozenset[Id], Meta(max_length=2048)]


class Grant(codec.Shape, tag="admin"):
    """The founder makes an admin."""

    member: Id


class Removal(codec.Shape, tag="remove"):
    """An admin removes a member, and all behind them but those kept. It ends every invite.

    With no member, that is all that it does.
    """

    member: Id | None
    kept: Ids = frozenset()  # of those whom the member invited
    upheld: Ids = frozenset()  # if the member is an admin: their decrees that still stand
    vouched: Ids = frozenset()  # some who came before it, for sleepers who never heard of them


class Revocation(codec.Shape, tag="revoke"):
    """An inviter ends one invite. Those who came by it stay.

    For a single-use invite, `only` names who used it first, and anybody else is shut out.
    """

    ticket: Id
    only: Id | None = None
    vouched: Ids = frozenset()  # as in a removal


Ruling = Grant | Removal | Revocation


def vouching(ruling: Ruling, chains: Iterable[Chain]) -> Ruling:
    """The ruling, with the first few members of these chains whose way in it closes."""
    match ruling:
        case Removal(removed):
            ways = [way for way in map(members_of, chains) if removed not in way]
            members = [member for way in ways for member in way]
        case Revocation(ticket, only=None):
            steps = [step for chain in chains for step in chain]
            members = [step.member for step in steps if step.ticket and step.ticket.id == ticket]
        case _:
            return ruling
    return replace(ruling, vouched=frozenset(list(dict.fromkeys(members))[:MAX_VOUCHED]))


class Decree(NamedTuple):
    id: bytes
    signer: bytes
    time: float  # by the signer's clock
    ruling: Ruling | None  # None if it is of a kind that this version does not know


class Standing:
    """What the decrees that are in force say."""

    def __init__(self, founder: bytes, decrees: Iterable[Decree] = ()) -> None:
        every = sorted(decrees, key=lambda decree: (decree.time, decree.id))
        self.founder = founder
        grants = [d for d in every if isinstance(d.ruling, Grant) and d.signer == founder]
        appointed = {founder, *(d.ruling.member for d in grants if isinstance(d.ruling, Grant))}
        removals = self._valid_removals(every, appointed)[:MAX_REMOVALS]
        self.era = len(removals)
        self._vouched = [d.ruling.vouched for d in removals if isinstance(d.ruling, Removal)]
        self._removed: dict[bytes, list[tuple[Decree, Removal]]] = {}
        for decree in removals:
            if isinstance(decree.ruling, Removal) and decree.ruling.member:
                self._removed.setdefault(decree.ruling.member, []).append((decree, decree.ruling))
        revocations = self._valid_revocations(every)
        self._revoked: dict[tuple[bytes, bytes], tuple[Decree, Revocation]] = {}
        for decree in reversed(revocations):  # so that the earliest counts
            if isinstance(decree.ruling, Revocation):
                self._revoked[decree.signer, decree.ruling.ticket] = decree, decree.ruling
        self.in_force = {decree.id for decree in (*grants, *removals, *revocations)}
        self.admins = appointed - self._removed.keys()
        bans = sorted(decree.id for decree in (*removals, *revocations))
        self.bans = fingerprint(b"".join(bans)) if bans else b""  # each new set needs a new key

    def _valid_removals(self, every: list[Decree], appointed: set[bytes]) -> list[Decree]:
        """Only the founder removes an admin, which also ends what that admin signs afterwards."""
        removals = [(d, d.ruling) for d in every if isinstance(d.ruling, Removal)]
        upheld = {r.member: r.upheld for d, r in reversed(removals) if d.signer == self.founder}
        return [
            decree
            for decree, removal in removals
            if removal.member != self.founder
            and (
                decree.signer == self.founder
                or (
                    decree.signer in appointed
                    and removal.member not in appointed
                    and decree.id in upheld.get(decree.signer, {decree.id})
                )
            )
        ]

    def _valid_revocations(self, every: list[Decree]) -> list[Decree]:
        """Not a removed member's, whose invites have ended anyway."""
        used: list[Decree] = []
        withdrawn: list[Decree] = []
        for decree in every:
            if isinstance(decree.ruling, Revocation) and decree.signer not in self._removed:
                (used if decree.ruling.only else withdrawn).append(decree)
        return [*used, *withdrawn][-MAX_REVOCATIONS:]

    def ban(self, chain: Chain) -> Decree | None:
        """The decree that shuts the chain's last member out, if any does.

        An admin is removed only by name, so the links before the chain's last admin do not matter.
        """
        if not self.bans:
            return None
        for decree, _ in self._removed.get(chain[-1].member, ()):
            return decree
        for inviter, (member, ticket) in reversed(list(pairwise(chain))):
            if member in self.admins:
                break
            for decree, removal in self._removed.get(inviter.member, ()):
                if member not in removal.kept:
                    return decree
            revoked = ticket and ticket.once and self._revoked.get((inviter.member, ticket.id))
            if revoked and revoked[1].only not in (None, member):
                return revoked[0]
        return None

    def has_lapsed(self, chain: Chain, place: int) -> bool:
        """Whether the way by which that member of the chain came in is closed to them."""
        member, ticket = chain[place]
        if member == self.founder:
            return False
        if any(member not in vouched for vouched in self._vouched[ticket.era if ticket else 0 :]):
            return True
        revoked = ticket and self._revoked.get((chain[place - 1].member, ticket.id))
        return bool(revoked and member not in (revoked[1].only, *revoked[1].vouched))

    def is_revoked(self, inviter: bytes, ticket: bytes) -> bool:
        return (inviter, ticket) in self._revoked

    def first_user(self, inviter: bytes, ticket: bytes) -> bytes | None:
        """Of a single-use invite, if its inviter has said."""
        revoked = self._revoked.get((inviter, ticket))
        return revoked[1].only if revoked else None
