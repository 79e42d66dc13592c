"""Who signed what. A peer's id derives from its key, so it outlives any address."""

from hashlib import blake2b

from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

SIGNATURE_BYTES = 64


def fingerprint(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


class Identity:
    def __init__(self, secret: bytes) -> None:
        self._private = SigningKey(secret)
        self.key = bytes(self._private.verify_key)
        self.id = fingerprint(self.key)

    def sign(self, purpose: bytes, body: bytes) -> bytes:
        """The body behind its signature. The purpose keeps one kind from passing as another."""
        return self._private.sign(purpose + body).signature + body


def is_signed(signed: bytes, purpose: bytes, key: bytes) -> bool:
    try:
        VerifyKey(key).verify(purpose + signed[SIGNATURE_BYTES:], signed[:SIGNATURE_BYTES])
    except CryptoError:
        return False
    return True
