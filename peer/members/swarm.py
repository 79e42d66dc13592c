"""A swarm is those who hold its key: the invite that hands it out, and the envelope it seals."""

import base64
import binascii
import hashlib
import re
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, Self

from msgspec import Meta
from nacl.bindings import crypto_aead_chacha20poly1305_ietf_decrypt as decrypt
from nacl.bindings import crypto_aead_chacha20poly1305_ietf_encrypt as encrypt
from nacl.exceptions import CryptoError
from propcache import cached_property

from peer.errors import InputError, RefusedError
from peer.gossip import wire
from peer.members.identity import fingerprint

VERSION = 1
SCHEME = "swarmix://"
NONCE_BYTES = 12
HEADER_BYTES = 1 + 4
ENVELOPE_BYTES = HEADER_BYTES + NONCE_BYTES + 16
_CHECK_BYTES = 3


@dataclass(frozen=True)
class Swarm:
    key: bytes = field(repr=False)
    founder: bytes = b""  # the public key that editions are signed with, if known
    epoch: int = 0

    @classmethod
    def named(cls, name: str, founder: bytes = b"") -> Self:
        """An open swarm: whoever knows the name has the key."""
        return cls(hashlib.sha256(b"swarmix open " + name.encode()).digest(), founder)

    @cached_property
    def _header(self) -> bytes:
        return bytes([VERSION]) + fingerprint(b"swarmix tag" + self.key)[:4]

    def seal(self, message: wire.Message, nonce: bytes, answering: bytes = b"") -> bytes:
        """An answer is bound to its request's nonce, so that it fits no other."""
        sealed = encrypt(wire.encode(message), self._header + answering, nonce, self.key)
        return self._header + nonce + sealed

    def check(self, envelope: bytes) -> None:
        """Refuse what the first few bytes already rule out."""
        if len(envelope) < HEADER_BYTES:
            raise RefusedError("malformed")
        if envelope[0] != VERSION:
            raise RefusedError("wrong-version")
        if envelope[:HEADER_BYTES] != self._header:
            raise RefusedError("wrong-swarm")

    def open(self, envelope: bytes, answering: bytes = b"") -> wire.Message:
        self.check(envelope)
        if len(envelope) < ENVELOPE_BYTES:
            raise RefusedError("malformed")
        sealed = envelope[HEADER_BYTES + NONCE_BYTES :]
        try:
            data = decrypt(sealed, self._header + answering, nonce_of(envelope), self.key)
        except CryptoError as error:
            raise RefusedError("unauthentic") from error
        return wire.decode(data, wire.Message)


def nonce_of(envelope: bytes) -> bytes:
    return envelope[HEADER_BYTES : HEADER_BYTES + NONCE_BYTES]


class _Encoded(NamedTuple):
    addresses: Annotated[list[wire.AddressText], Meta(max_length=8)]
    key: Annotated[bytes, Meta(min_length=32, max_length=32)]
    epoch: wire.Count
    founder: Annotated[bytes, Meta(max_length=32)]


class Invite(NamedTuple):
    swarm: Swarm
    addresses: list[str]

    def encode(self) -> str:
        swarm = self.swarm
        body = wire.encode(_Encoded(self.addresses, swarm.key, swarm.epoch, swarm.founder))
        text = base64.urlsafe_b64encode(body + fingerprint(body)[:_CHECK_BYTES]).decode()
        return f"{SCHEME}{VERSION}/{text.rstrip('=')}"

    @classmethod
    def decode(cls, text: str) -> "Invite":
        """No message repeats the invite, which is a secret."""
        damaged = InputError("The invite is cut short or damaged. Copy it again, whole.")
        match = re.fullmatch(SCHEME + r"([0-9]{1,3})/([\w-]+)", "".join(text.split()), re.ASCII)
        if not match:
            raise damaged
        if int(match[1]) != VERSION:
            raise InputError(
                f"The invite is for protocol version {match[1]}, and this peer speaks {VERSION}."
                " Upgrade the older side."
            )
        try:
            data = base64.urlsafe_b64decode(match[2] + "==")
            body, check = data[:-_CHECK_BYTES], data[-_CHECK_BYTES:]
            addresses, key, epoch, founder = wire.decode(body, _Encoded)
        except (binascii.Error, RefusedError):
            raise damaged from None
        if fingerprint(body)[:_CHECK_BYTES] != check or len(founder) not in (0, 32):
            raise damaged
        return cls(Swarm(key, founder, epoch), addresses)
