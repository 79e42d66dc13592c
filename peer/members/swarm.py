"""A swarm: its lasting key, its founder and its way in; and the key that its gossip is under."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Literal, Self

from msgspec import Meta
from nacl.pwhash import argon2id

from peer import codec
from peer.members.identity import fingerprint

_ARGON2_SALT = b"swarmix open v2."
_ARGON2_PASSES = 3
_ARGON2_BYTES = 64 << 20


# What admits a member: an invite; the key alone, as under protocol version 1; or the name.
WayIn = Literal["invite", "key", "name"]


@dataclass(frozen=True, order=True)
class GossipKey:
    secret: codec.Key = field(repr=False)
    bans: Annotated[bytes, Meta(max_length=16)] = b""  # a digest of those that its maker knew of


@dataclass(frozen=True)
class Swarm:
    key: bytes = field(repr=False)  # it never changes, and seals only knocks
    founder: bytes = b""  # the founder's public key, if known
    entry: WayIn = "invite"

    @classmethod
    def named(cls, name: str, founder: bytes = b"") -> Self:
        """An open swarm: whoever knows the name has the key."""
        first_key = hashlib.sha256(b"swarmix open " + name.encode()).digest()
        return replace(cls.upgraded(first_key, founder), entry="name")

    @classmethod
    def upgraded(cls, first_key: bytes, founder: bytes) -> Self:
        """From a key of protocol version 1, which for an open swarm was a quick hash of its name.

        A peer does not know whether its key was such a hash, so all go through Argon2id.
        """
        key = argon2id.kdf(32, first_key, _ARGON2_SALT, _ARGON2_PASSES, _ARGON2_BYTES)
        return cls(key, founder, "key")

    @property
    def first_key(self) -> GossipKey:
        """Of a swarm that needs no invite."""
        return GossipKey(
            hashlib.blake2b(b"swarmix first key", digest_size=32, key=self.key).digest()
        )

    @cached_property
    def id(self) -> bytes:
        """What signatures name the swarm by."""
        return fingerprint(b"swarmix swarm" + self.key)
