"""Envelopes: a message signed by its sender, and sealed under the gossip key.

A knock is sealed under the swarm's lasting key instead.
"""

from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt as decrypt
from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt
from nacl.exceptions import CryptoError

from peer import codec
from peer.errors import RefusedError
from peer.gossip import wire
from peer.members.identity import SIGNATURE_BYTES, Identity, fingerprint, is_signed
from peer.members.swarm import GossipKey, Swarm

NONCE_BYTES = 24
HEADER_BYTES = 1 + 4 + 4  # the version, and the tags of the swarm and the gossip key
_SEALED_AT = HEADER_BYTES + NONCE_BYTES + SIGNATURE_BYTES
ENVELOPE_BYTES = _SEALED_AT + 16

_PURPOSE = b"swarmix message"
_PHASE = slice(5, HEADER_BYTES)
_KNOCK = bytes(4)

type Sealable = wire.Message | wire.Knock


class Envelopes:
    def __init__(
        self, identity: Identity, swarm: Swarm, key: Callable[[], GossipKey | None]
    ) -> None:
        """`key` gives the present gossip key."""
        self._identity = identity
        self._swarm = swarm
        self._key = key
        self._start = bytes([wire.VERSION]) + _tag(swarm.key)

    def seal(self, content: Sealable, nonce: bytes, answering: bytes = b"") -> bytes:
        """An answer is bound to its request's nonce, so that it fits no other."""
        knock = isinstance(content, wire.Knock)
        return self.seal_encoded(codec.encode(content), nonce, answering, knock=knock)

    def seal_encoded(
        self, data: bytes, nonce: bytes, answering: bytes = b"", *, knock: bool = False
    ) -> bytes:
        key = self._swarm.key if knock else self._gossip_key()
        header = self._start + (_KNOCK if knock else _tag(key))
        signature = self._identity.sign(self._purpose(data, nonce, answering), b"")
        return header + nonce + signature + encrypt(data, header + answering, nonce, key)

    def check(self, envelope: bytes) -> None:
        """Refuse what the first few bytes already rule out."""
        if len(envelope) < HEADER_BYTES:
            raise RefusedError("malformed")
        if envelope[0] != wire.VERSION:
            raise RefusedError("wrong-version")
        if not envelope.startswith(self._start):
            raise RefusedError("wrong-swarm")
        if not is_knock(envelope) and envelope[_PHASE] != _tag(self._gossip_key()):
            raise RefusedError("wrong-key")

    def open[T: Sealable](self, envelope: bytes, kind: type[T], answering: bytes = b"") -> T:
        self.check(envelope)
        if len(envelope) < ENVELOPE_BYTES or is_knock(envelope) != (kind is wire.Knock):
            raise RefusedError("malformed")
        key = self._swarm.key if is_knock(envelope) else self._gossip_key()
        nonce, sealed = nonce_of(envelope), envelope[_SEALED_AT:]
        try:
            data = decrypt(sealed, envelope[:HEADER_BYTES] + answering, nonce, key)
        except CryptoError as error:
            raise RefusedError("unauthentic") from error
        content = codec.decode(data, kind)
        signature = envelope[HEADER_BYTES + NONCE_BYTES : _SEALED_AT]
        if not is_signed(signature, self._purpose(data, nonce, answering), content.sender):
            raise RefusedError("forged")
        return content

    def _gossip_key(self) -> bytes:
        if (key := self._key()) is None:
            raise RefusedError("wrong-key")
        return key.secret

    def _purpose(self, data: bytes, nonce: bytes, answering: bytes) -> bytes:
        digest = blake2b(data, digest_size=32).digest()
        return _PURPOSE + self._swarm.id + digest + nonce + answering


@lru_cache(8)
def _tag(key: bytes) -> bytes:
    return fingerprint(b"swarmix tag" + key)[:4]


def is_knock(envelope: bytes) -> bool:
    return envelope[_PHASE] == _KNOCK


def nonce_of(envelope: bytes) -> bytes:
    return envelope[HEADER_BYTES : HEADER_BYTES + NONCE_BYTES]
