"""Who signed what. A peer's id derives from its key, so it outlives any address."""

from hashlib import blake2b

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

SIGNATURE_BYTES = 64


def fingerprint(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


class Identity:
    def __init__(self, secret: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(secret)
        self.key = self._private.public_key().public_bytes_raw()
        self.id = fingerprint(self.key)

    def sign(self, purpose: bytes, body: bytes) -> bytes:
        """The body behind its signature. The purpose keeps one kind from passing as another."""
        return self._private.sign(purpose + body) + body


def is_signed(signed: bytes, purpose: bytes, key: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(
            signed[:SIGNATURE_BYTES], purpose + signed[SIGNATURE_BYTES:]
        )
    except InvalidSignature:
        return False
    return True
