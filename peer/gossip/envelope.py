"""Envelopes: a message signed by its sender, and sealed under the swarm's key."""

from hashlib import blake2b

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt as decrypt
from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt
from nacl.exceptions import CryptoError

from peer import codec
from peer.errors import RefusedError
from peer.gossip import wire
from peer.members.identity import SIGNATURE_BYTES, Identity, fingerprint, is_signed
from peer.members.swarm import Swarm

NONCE_BYTES = 24
HEADER_BYTES = 1 + 4
_SEALED_AT = HEADER_BYTES + NONCE_BYTES + SIGNATURE_BYTES
ENVELOPE_BYTES = _SEALED_AT + 16

_PURPOSE = b"swarmix message"


class Envelopes:
    def __init__(self, identity: Identity, swarm: Swarm) -> None:
        self._identity = identity
        self._swarm = swarm
        self._header = bytes([wire.VERSION]) + fingerprint(b"swarmix tag" + swarm.key)[:4]

    def seal(self, message: wire.Message, nonce: bytes, answering: bytes = b"") -> bytes:
        """An answer is bound to its request's nonce, so that it fits no other."""
        return self.seal_encoded(codec.encode(message), nonce, answering)

    def seal_encoded(self, data: bytes, nonce: bytes, answering: bytes = b"") -> bytes:
        signature = self._identity.sign(self._purpose(data, nonce, answering), b"")
        sealed = encrypt(data, self._header + answering, nonce, self._swarm.key)
        return self._header + nonce + signature + sealed

    def check(self, envelope: bytes) -> None:
        """Refuse what the first few bytes already rule out."""
        if len(envelope) < HEADER_BYTES:
            raise RefusedError("malformed")
        if envelope[0] != wire.VERSION:
            raise RefusedError("wrong-version")
        if envelope[:HEADER_BYTES] != self._header:
            raise RefusedError("wrong-swarm")

    def open(self, envelope: bytes, answering: bytes = b"") -> wire.Message:
        self.check(envelope)
        if len(envelope) < ENVELOPE_BYTES:
            raise RefusedError("malformed")
        nonce, sealed = nonce_of(envelope), envelope[_SEALED_AT:]
        try:
            data = decrypt(sealed, self._header + answering, nonce, self._swarm.key)
        except CryptoError as error:
            raise RefusedError("unauthentic") from error
        message = codec.decode(data, wire.Message)
        purpose = self._purpose(data, nonce, answering)
        if not is_signed(
            envelope[HEADER_BYTES + NONCE_BYTES : _SEALED_AT], purpose, message.sender
        ):
            raise RefusedError("forged")
        return message

    def _purpose(self, data: bytes, nonce: bytes, answering: bytes) -> bytes:
        digest = blake2b(data, digest_size=32).digest()
        return _PURPOSE + self._swarm.id + digest + nonce + answering


def nonce_of(envelope: bytes) -> bytes:
    return envelope[HEADER_BYTES : HEADER_BYTES + NONCE_BYTES]
