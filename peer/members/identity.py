"""Who signed what. A peer's id derives from its key, so it outlives any address."""

from hashlib import blake2b

from nacl.exceptions import CryptoError
from nacl.public import SealedBox
from nacl.signing import SigningKey, VerifyKey

from peer.errors import RefusedError

SIGNATURE_BYTES = 64


def fingerprint(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


class Identity:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._private = SigningKey(secret)
        self.key = bytes(self._private.verify_key)
        self.id = fingerprint(self.key)

    def sign(self, purpose: bytes, body: bytes) -> bytes:
        """The body behind its signature. The purpose keeps one kind from passing as another."""
        return self._private.sign(purpose + body).signature + body

    def derive(self, purpose: bytes) -> bytes:
        """A secret that only this identity can work out, and always the same for one purpose."""
        return blake2b(purpose, digest_size=32, key=self._secret).digest()

    def unseal(self, box: bytes) -> bytes:
        try:
            return SealedBox(self._private.to_curve25519_private_key()).decrypt(box)
        except CryptoError as error:
            raise RefusedError("unauthentic") from error


def seal_to(key: bytes, data: bytes) -> bytes:
    """A box that only the holder of this public key can open."""
    try:
        return SealedBox(VerifyKey(key).to_curve25519_public_key()).encrypt(data)
    except CryptoError as error:
        raise RefusedError("malformed") from error


def is_signed(signed: bytes, purpose: bytes, key: bytes) -> bool:
    try:
        VerifyKey(key).verify(purpose + signed[SIGNATURE_BYTES:], signed[:SIGNATURE_BYTES])
    except CryptoError:
        return False
    return True
