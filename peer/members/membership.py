"""Which swarm a peer is in, and how it came in."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from peer.errors import InputError
from peer.gossip.address import Address, may_dial
from peer.members.identity import Identity
from peer.members.invite import SCHEME, Invite
from peer.members.swarm import GossipKey, Swarm

MAX_BUDDIES = 32


class Membership(NamedTuple):
    swarm: Swarm
    key: GossipKey | None  # the one that it came with, if any. Later ones come by gossip
    admission: bytes = b""
    buddies: tuple[str, ...] = ()
    introduced: tuple[bytes, ...] = ()  # by the invite: members who may give the key

    @classmethod
    def founded(cls, founder: Identity) -> Membership:
        return cls(Swarm(secrets.token_bytes(32), founder.key), GossipKey(secrets.token_bytes(32)))

    @classmethod
    def by_key(cls, swarm: Swarm) -> Membership:
        """Of a swarm that admits whoever has its key."""
        return cls(swarm, swarm.first_key)

    @classmethod
    def invited(cls, invite: Invite, member: Identity) -> Membership:
        return cls(invite.swarm, invite.key, invite.admission_of(member.key), (), invite.introduced)


def joined(
    before: Membership,
    buddies: Sequence[str],
    open_name: str | None,
    identity: Identity,
    *,
    turned_away: bool,
) -> Membership:
    """The membership that --buddy and --open ask for, given the one before.

    A member keeps the admission that they have, unless it was `turned_away`.
    """
    invites = [Invite.decode(text) for text in buddies if _is_invite(text)]
    asked = [Membership.invited(invite, identity) for invite in invites]
    if open_name is not None:
        asked.append(Membership.by_key(Swarm.named(open_name, b"" if buddies else identity.key)))
    if len({one.swarm.id for one in asked}) > 1:
        raise InputError("The invites and --open name different swarms, and a peer is in one.")
    now = before
    if asked and asked[0].swarm.id != before.swarm.id:
        now = asked[0]
    elif invites and turned_away:
        now = asked[0]._replace(buddies=before.buddies)
    swarm = now.swarm
    if founded := [invite.swarm for invite in invites if invite.swarm.founder]:
        # Two who each opened one name alone must agree on whose editions count.
        swarm = replace(swarm, founder=founded[0].founder) if swarm.entry != "invite" else swarm
    if open_name is not None:
        swarm = replace(swarm, entry="name")
    addresses = [text for text in buddies if not _is_invite(text)]
    addresses += [address for invite in invites for address in invite.addresses]
    return now._replace(swarm=swarm, buddies=checked([*addresses, *now.buddies]))


def checked(addresses: Sequence[str]) -> tuple[str, ...]:
    for address in addresses:
        if not may_dial(str(Address.parse(address)), local=True):
            raise InputError(f"{address} is not an address that a peer can be dialled at.")
    return tuple(dict.fromkeys(addresses))[:MAX_BUDDIES]


def _is_invite(text: str) -> bool:
    """Anything far longer than an address is taken for one, so that no error repeats a key."""
    return SCHEME in text or (":" not in text and len(text) > 40)
