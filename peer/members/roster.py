"""The members that a peer has heard of, and when. It outlasts their entries, and is bounded."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from peer.bounded import remember
from peer.codec import Shape
from peer.members.admission import Chain
from peer.members.decrees import Decree, Removal, Revocation
from peer.members.identity import fingerprint

MAX_MEMBERS = 2048
_SLACK = 60.0  # seconds by which a time may lie ahead of our clock


class Known(Shape):
    """The times are on this peer's clock."""

    first: float  # when we first heard of them
    last: float = 0.0  # when they were last known to be running
    invites: tuple[bytes, ...] = ()  # along their chain


@dataclass
class Roster:
    members: dict[bytes, Known] = field(default_factory=dict)  # the latest to change comes last
    spent: dict[bytes, bytes] = field(default_factory=dict)  # who used each single-use ticket
    size = MAX_MEMBERS  # not a field, so it is not stored

    def __contains__(self, member: bytes) -> bool:
        return member in self.members

    def enrol(self, chain: Chain, now: float, alive: float) -> None:
        """As `hear`, for the chain's last member, and also note how they came in."""
        member, ticket = chain[-1]
        if ticket and ticket.once and ticket.id not in self.spent:
            remember(self.spent, ticket.id, member, MAX_MEMBERS)
        links = [(by.member, step.ticket.key) for by, step in pairwise(chain) if step.ticket]
        self.hear(member, now, alive, _invites(*links))

    def hear(
        self, member: bytes, now: float, alive: float, invites: tuple[bytes, ...] = ()
    ) -> None:
        """Note a member of whom it is known that they were running at `alive`."""
        known = self.members.get(member) or Known(now)
        last = known.last if known.last <= now + _SLACK else 0.0  # or it came from a wrong clock
        known = Known(known.first, max(alive, last), known.invites or invites)
        remember(self.members, member, known, self.size)

    def forget(self, members: Iterable[bytes]) -> None:
        for member in members:
            self.members.pop(member, None)

    def forget_latecomers(self, decree: Decree) -> None:
        """Forget those first heard after a decree, new here, that may have closed their way in."""
        late = {m: known for m, known in self.members.items() if known.first > decree.time}
        match decree.ruling:
            case Removal():
                self.forget(late)
            case Revocation(ticket, only=None):
                invite = _invite(decree.signer, ticket)
                self.forget(member for member, known in late.items() if invite in known.invites)

    def last_heard(self, member: bytes) -> float | None:
        known = self.members.get(member)
        return known.last if known and known.last else None

    def copy(self) -> Roster:
        return Roster(dict(self.members), dict(self.spent))


@lru_cache(64)  # most members came by one of a few invites
def _invites(*links: tuple[bytes, bytes]) -> tuple[bytes, ...]:
    return tuple(_invite(inviter, fingerprint(key)) for inviter, key in links)


def _invite(inviter: bytes, ticket: bytes) -> bytes:
    return fingerprint(inviter + ticket)[:8]
