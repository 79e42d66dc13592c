"""Admission: a chain of invitations from the founder, so that nobody needs a list of everyone.

An invite holds a ticket: a key that its inviter signed. The newcomer signs their own key with it,
and that is one link of the chain.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

from msgspec import Meta

from peer import codec
from peer.errors import InputError, RefusedError
from peer.members.identity import SIGNATURE_BYTES, Identity, fingerprint, is_signed
from peer.members.swarm import Swarm

MAX_LINKS = 24
MAX_BYTES = 8192

_TICKET = b"swarmix ticket"
_ENTRY = b"swarmix entry"

Signature = Annotated[bytes, Meta(min_length=SIGNATURE_BYTES, max_length=SIGNATURE_BYTES)]


class Ticket(codec.Shape):
    inviter: Annotated[bytes, Meta(max_length=32)]  # their public key; empty for the founder
    key: codec.Key
    era: codec.Count  # how many removals the inviter knew of
    once: bool
    signature: Signature  # the inviter's

    @property
    def id(self) -> bytes:
        return fingerprint(self.key)


class Link(codec.Shape):
    ticket: Ticket
    signature: Signature  # the ticket's, of the next link's inviter or else of the member


_Links = Annotated[list[Link], Meta(max_length=MAX_LINKS)]


class Step(NamedTuple):
    """One member of a checked chain, and the ticket that they came by. The first has none."""

    member: bytes
    ticket: Ticket | None = None


Chain = tuple[Step, ...]


def issue(
    inviter: Identity, admission: bytes, swarm: Swarm, secret: bytes, era: int, once: bool
) -> Ticket:
    links = _links(admission)
    if len(links) == MAX_LINKS:
        raise InputError("You are too many invitations from the founder. Ask an earlier member.")
    key = Identity(secret).key
    signature = inviter.sign(_ticket_purpose(swarm, key, era, once), b"")
    by_founder = not links and inviter.key == swarm.founder and swarm.entry == "invite"
    return Ticket(b"" if by_founder else inviter.key, key, era, once, signature)


def redeem(inviters: bytes, ticket: Ticket, secret: bytes, swarm: Swarm, member: bytes) -> bytes:
    """The admission of the member with this public key, given the inviter's own."""
    link = Link(ticket, Identity(secret).sign(_ENTRY + swarm.id + member, b""))
    return codec.encode([*_links(inviters), link])


def chain_of(member: bytes, admission: bytes, swarm: Swarm) -> Chain | None:
    """Who invited whom, down to the member with this public key. None if that is not proven."""
    try:
        links = _links(admission)
    except RefusedError:
        return None
    keys = [*(link.ticket.inviter or swarm.founder for link in links), member]
    if swarm.entry == "invite" and keys[0] != swarm.founder:
        return None
    steps = [Step(fingerprint(keys[0]))]
    for link, inviter, invitee in zip(links, keys, keys[1:], strict=False):
        ticket = link.ticket
        purpose = _ticket_purpose(swarm, ticket.key, ticket.era, ticket.once)
        if not (
            _is_signed(ticket.signature, purpose, inviter)
            and _is_signed(link.signature, _ENTRY + swarm.id + invitee, ticket.key)
        ):
            return None
        steps.append(Step(fingerprint(invitee), ticket))
    return tuple(steps)


def members_of(chain: Sequence[Step]) -> list[bytes]:
    return [step.member for step in chain]


_is_signed = lru_cache(64)(is_signed)  # chains begin alike


def _links(admission: bytes) -> list[Link]:
    links: list[Link] = codec.decode(admission, _Links) if admission else []
    return links


def _ticket_purpose(swarm: Swarm, key: bytes, era: int, once: bool) -> bytes:
    return _TICKET + swarm.id + key + era.to_bytes(4) + bytes([once])
