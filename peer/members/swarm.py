"""A swarm: the key that its members share, and who founded it."""

import hashlib
from dataclasses import dataclass, field
from typing import Self

from nacl.pwhash import argon2id
from propcache import cached_property

from peer.members.identity import fingerprint

_ARGON2_SALT = b"swarmix open v2."
_ARGON2_PASSES = 3
_ARGON2_BYTES = 64 << 20


@dataclass(frozen=True)
class Swarm:
    key: bytes = field(repr=False)
    founder: bytes = b""  # the founder's public key, if known

    @classmethod
    def named(cls, name: str, founder: bytes = b"") -> Self:
        """An open swarm: whoever knows the name has the key."""
        return cls.upgraded(hashlib.sha256(b"swarmix open " + name.encode()).digest(), founder)

    @classmethod
    def upgraded(cls, first_key: bytes, founder: bytes) -> Self:
        """From a key of protocol version 1, which for an open swarm was a quick hash of its name.

        A peer does not know whether its key was such a hash, so all go through Argon2id.
        """
        return cls(
            argon2id.kdf(32, first_key, _ARGON2_SALT, _ARGON2_PASSES, _ARGON2_BYTES), founder
        )

    @cached_property
    def id(self) -> bytes:
        """What signatures name the swarm by."""
        return fingerprint(b"swarmix swarm" + self.key)
