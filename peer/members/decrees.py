"""Decrees: who is an admin, who is removed, and which invites are revoked.

What they add up to depends on the set alone, so peers that hear them in any order agree.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Annotated, NamedTuple

from msgspec import Meta

from peer import codec
from peer.members.admission import Chain, Step
from peer.members.identity import fingerprint

MAX_REVOCATIONS = 512  # the newest count
MAX_REMOVALS = 1024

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


class Revocation(codec.Shape, tag="revoke"):
    """An inviter ends one invite. Those who came by it stay, or `only` that member."""

    ticket: Id
    only: Id | None = None


Ruling = Grant | Removal | Revocation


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
        revocations = [d for d in every if isinstance(d.ruling, Revocation)][-MAX_REVOCATIONS:]
        self.in_force = {decree.id for decree in (*grants, *removals, *revocations)}
        self.era = len(removals)
        self._removal_times = [decree.time for decree in removals]
        self._removed: dict[bytes, list[tuple[Decree, Removal]]] = {}
        for decree in removals:
            if isinstance(decree.ruling, Removal) and decree.ruling.member:
                self._removed.setdefault(decree.ruling.member, []).append((decree, decree.ruling))
        self._revoked: dict[tuple[bytes, bytes], tuple[Decree, Revocation]] = {}
        for decree in reversed(revocations):  # so that the earliest counts
            if isinstance(decree.ruling, Revocation):
                self._revoked[decree.signer, decree.ruling.ticket] = decree, decree.ruling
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

    def ban(self, chain: Chain) -> Decree | None:
        """The decree that shuts the chain's last member out, if any does."""
        if not self.bans:
            return None
        for decree, _ in self._removed.get(chain[-1].member, ()):
            return decree
        for inviter, step in pairwise(chain):
            for decree, removal in self._removed.get(inviter.member, ()):
                if step.member not in removal.kept:
                    return decree
            revoked = step.ticket and self._revoked.get((inviter.member, step.ticket.id))
            spent = revoked and revoked[1].only not in (None, step.member)
            if revoked and spent and inviter.member not in self._removed:
                return revoked[0]
        return None

    def lapsed(self, chain: Chain, place: int) -> float | None:
        """When the way by which that member of the chain came in was closed, if it has been."""
        step: Step = chain[place]
        if step.ticket is None:  # the founder, or one who came with the swarm's key alone
            return None if step.member == self.founder else min(self._removal_times, default=None)
        times = self._removal_times[step.ticket.era :]
        revoked = self._revoked.get((chain[place - 1].member, step.ticket.id))
        if revoked and revoked[1].only != step.member:
            times = [*times, revoked[0].time]
        return min(times, default=None)

    def is_revoked(self, inviter: bytes, ticket: bytes) -> bool:
        return (inviter, ticket) in self._revoked
