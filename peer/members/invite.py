"""An invite: all that a newcomer needs, as one line of text. It is a secret."""

import base64
import binascii
import re
from typing import Annotated, NamedTuple

from msgspec import Meta
from msgspec.structs import astuple

from peer import codec
from peer.errors import InputError, RefusedError
from peer.gossip.wire import VERSION, AddressText
from peer.members import admission
from peer.members.decrees import Id
from peer.members.identity import fingerprint
from peer.members.swarm import GossipKey, Swarm, WayIn

SCHEME = "swarmix://"
_CHECK_BYTES = 3

_Addresses = Annotated[list[AddressText], Meta(max_length=8)]
_Founder = Annotated[bytes, Meta(max_length=32)]


class Pass(codec.Shape):
    """What makes an admission."""

    inviters: Annotated[bytes, Meta(max_length=admission.MAX_BYTES)]  # the inviter's own admission
    ticket: admission.Ticket
    secret: codec.Key  # the ticket's


class _Encoded(codec.Shape):
    addresses: _Addresses
    swarm: codec.Key
    founder: _Founder
    entry: WayIn
    key: tuple[codec.Key, Annotated[bytes, Meta(max_length=16)]] | None
    pass_: Pass | None
    introduced: Annotated[tuple[Id, ...], Meta(max_length=8)] = ()


class Invite(NamedTuple):
    swarm: Swarm
    addresses: list[str]
    key: GossipKey | None = None  # without it, the newcomer has to knock
    pass_: Pass | None = None
    introduced: tuple[bytes, ...] = ()  # the members at those addresses, on the inviter's word

    def admission_of(self, member: bytes) -> bytes:
        if self.pass_ is None:
            return b""
        inviters, ticket, secret = astuple(self.pass_)
        return admission.redeem(inviters, ticket, secret, self.swarm, member)

    def encode(self) -> str:
        swarm, key = self.swarm, (self.key.secret, self.key.bans) if self.key else None
        fields = _Encoded(
            self.addresses, swarm.key, swarm.founder, swarm.entry, key, self.pass_, self.introduced
        )
        body = codec.encode(fields)
        text = base64.urlsafe_b64encode(body + fingerprint(body)[:_CHECK_BYTES]).decode()
        return f"{SCHEME}{VERSION}/{text.rstrip('=')}"

    @classmethod
    def decode(cls, text: str) -> Invite:
        """No error repeats the text."""
        damaged = InputError("The invite is cut short or damaged. Copy it again, whole.")
        match = re.fullmatch(SCHEME + r"([0-9]{1,3})/([\w-]+)", "".join(text.split()), re.ASCII)
        if not match:
            raise damaged
        if not 1 <= (version := int(match[1])) <= VERSION:
            raise InputError(
                f"The invite is for protocol version {version}, and this peer speaks {VERSION}."
                " Upgrade Swarmix."
            )
        try:
            data = base64.urlsafe_b64decode(match[2] + "==")
            body, check = data[:-_CHECK_BYTES], data[-_CHECK_BYTES:]
            if fingerprint(body)[:_CHECK_BYTES] != check:
                raise damaged
            invite = _of_version_1(body) if version == 1 else _of_version_2(body)
        except binascii.Error, RefusedError:
            raise damaged from None
        if len(invite.swarm.founder) not in (0, 32):
            raise damaged
        return invite


def _of_version_1(body: bytes) -> Invite:
    addresses, key, _, founder = codec.decode(body, tuple[_Addresses, codec.Key, int, _Founder])
    swarm = Swarm.upgraded(key, founder)
    return Invite(swarm, addresses, swarm.first_key)


def _of_version_2(body: bytes) -> Invite:
    fields = codec.decode(body, _Encoded)
    swarm, key = Swarm(fields.swarm, fields.founder, fields.entry), fields.key
    return Invite(
        swarm, fields.addresses, GossipKey(*key) if key else None, fields.pass_, fields.introduced
    )
