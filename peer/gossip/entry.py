"""The Swarmix item, which its owner signs, and the cache entry that a holder wraps around it."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

from msgspec import Meta
from propcache import cached_property

from peer.errors import RefusedError
from peer.gossip import wire
from peer.gossip.address import LOCAL, may_dial
from peer.members.identity import SIGNATURE_BYTES, Identity, fingerprint, is_signed
from peer.profile import EMPTY, Profile

DAY = 86_400.0
LIFETIME = 30 * DAY

_PURPOSE = b"swarmix heartbeat"


class Heartbeat(NamedTuple):
    """Signed over the profile's hash, so that it can travel alone."""

    key: Annotated[bytes, Meta(min_length=32, max_length=32)]
    timestamp: wire.Stamp  # milliseconds; compared only with the same owner's
    address: wire.AddressText  # empty when the owner cannot be dialled
    profile_hash: Annotated[bytes, Meta(max_length=16)]  # empty in a withdrawal


class Item:
    """One version of one owner's (id, profile, timestamp, address). Immutable."""

    def __init__(self, heartbeat: bytes, encoded: bytes | None) -> None:
        self.heartbeat = heartbeat
        self.encoded = encoded
        self.key, self.timestamp, self.address, self.profile_hash = wire.decode(
            heartbeat[SIGNATURE_BYTES:], Heartbeat
        )
        if encoded is not None and fingerprint(encoded) != self.profile_hash:
            raise RefusedError("forged")
        self.id = fingerprint(self.key)
        self.sender = self.id[: wire.SENDER_BYTES]  # how the owner signs off its messages
        self.withdrawn = not self.profile_hash
        self.whole = self.withdrawn or encoded is not None  # as opposed to a lone heartbeat
        # What a digest tells apart: the owner, the profile and the version.
        self.words = self.id[:8] + self.profile_hash[:8].ljust(8, b"\0") + heartbeat[:8]

    @classmethod
    def sign(cls, owner: Identity, timestamp: int, address: str, encoded: bytes | None) -> Self:
        """With no profile, this is a withdrawal."""
        profile_hash = b"" if encoded is None else fingerprint(encoded)
        body = wire.encode(Heartbeat(owner.key, timestamp, address, profile_hash))
        return cls(owner.sign(_PURPOSE, body), encoded)

    @cached_property
    def profile(self) -> Profile:
        return EMPTY if self.encoded is None else Profile.decode(self.encoded)

    @cached_property
    def rated(self) -> bool:
        return len(self.profile) > 0

    @cached_property
    def genuine(self) -> bool:
        return is_signed(self.heartbeat, _PURPOSE, self.key)

    @cached_property
    def dialable_from(self) -> tuple[bool, bool]:
        """Whether the address may be dialled: on a remote peer's word, and on a local one's."""
        return may_dial(self.address, local=False), may_dial(self.address, local=True)


@dataclass(slots=True, eq=False)
class Entry:
    item: Item
    born: float  # the holder's clock, less the age that the item came with
    similarity: float = 0.0
    # The hosts that it came through, the owner's first; none if it never left this machine.
    # A liar can add some before its own, but not drop it.
    route: tuple[int, ...] = ()
    load: int = 0  # the owner's incoming exchanges per ten cycles, when last heard
    met: int | None = None  # the cycle of the last exchange with the owner
    holds_us: bool = False  # as of that exchange
    surplus: bool = False  # beyond its host's share, so it holds a slot only while that is free
    changed: bool = False  # it replaced another profile, which others may still hold

    @property
    def origin(self) -> int:
        return self.route[0] if self.route else LOCAL

    @property
    def dialable(self) -> bool:
        return self.item.dialable_from[self.origin == LOCAL]

    def expired(self, now: float) -> bool:
        """A withdrawal outlives what it withdraws, with room for copies whose age has drifted."""
        return now - self.born > LIFETIME * (2 if self.item.withdrawn else 1)

    def parcel(self, now: float, *, whole: bool = True) -> wire.Parcel:
        encoded = self.item.encoded if whole else None
        age = max(0, round(now - self.born))
        return wire.Parcel(
            self.item.heartbeat, encoded, age, self.route[-wire.MAX_ROUTE :], self.load
        )
