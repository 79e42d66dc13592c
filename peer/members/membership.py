"""Which swarm a peer is in, and through whom it came."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from peer.errors import InputError
from peer.gossip.address import Address, may_dial
from peer.members.identity import Identity
from peer.members.invite import SCHEME, Invite
from peer.members.swarm import Swarm

MAX_BUDDIES = 32


class Membership(NamedTuple):
    swarm: Swarm
    buddies: list[str]

    @classmethod
    def founded(cls, founder: Identity) -> "Membership":
        return cls(Swarm(secrets.token_bytes(32), founder.key), [])


def joined(
    before: Membership, buddies: Sequence[str], open_name: str | None, identity: Identity
) -> Membership:
    """The membership that --buddy and --open ask for, given the one before."""
    invites = [Invite.decode(text) for text in buddies if _is_invite(text)]
    addresses = [text for text in buddies if not _is_invite(text)]
    swarms = [invite.swarm for invite in invites]
    if open_name is not None:
        swarms.append(Swarm.named(open_name, b"" if buddies else identity.key))
    if len({swarm.key for swarm in swarms}) > 1:
        raise InputError("The invites and --open name different swarms, and a peer is in one.")
    swarm, known = before
    if swarms and swarms[0].key != swarm.key:
        swarm, known = swarms[0], []
    if founded := [invite.swarm for invite in invites if invite.swarm.founder]:
        swarm = founded[0]  # two who each opened one name alone must agree on whose editions count
    addresses += [address for invite in invites for address in invite.addresses]
    return Membership(swarm, checked([*addresses, *known]))


def checked(addresses: Sequence[str]) -> list[str]:
    for address in addresses:
        if not may_dial(str(Address.parse(address)), local=True):
            raise InputError(f"{address} is not an address that a peer can be dialled at.")
    return list(dict.fromkeys(addresses))[:MAX_BUDDIES]


def _is_invite(text: str) -> bool:
    """Anything far longer than an address is taken for one, so that no error repeats a key."""
    return SCHEME in text or (":" not in text and len(text) > 40)
