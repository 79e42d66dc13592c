"""Digests: four salted bytes that say which version of whose entry a peer holds.

A fresh salt each time makes a collision cost one exchange, never the same entry twice.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from peer.errors import RefusedError
from peer.gossip.entry import Entry

VERSION_BITS = 6
PROFILE_BITS = 6
OWNER_SHIFT = VERSION_BITS + PROFILE_BITS

_GOLDEN = 0x9E3779B97F4A7C15
_DROP = np.array([32 + OWNER_SHIFT, 64 - PROFILE_BITS, 64 - VERSION_BITS], np.uint64)
_PLACE = np.array([1 << OWNER_SHIFT, 1 << VERSION_BITS, 1], np.uint64)


def tags(entries: Iterable[Entry], salt: int) -> NDArray[np.uint32]:
    words = np.frombuffer(b"".join([entry.item.words for entry in entries]), "<u8").reshape(-1, 3)
    multiplier = np.uint64((2 * salt + 1) * _GOLDEN % 2**64)
    return np.asarray((words * multiplier >> _DROP) @ _PLACE, "<u4")


def write(entries: Iterable[Entry], salt: int) -> bytes:
    """Sorted, so that the order does not rank the sender's neighbours."""
    return np.sort(tags(entries, salt)).tobytes()


def read(digest: bytes) -> dict[int, int]:
    """Each tag, under its owner's part."""
    if len(digest) % 4:
        raise RefusedError("malformed")
    held = np.frombuffer(digest, "<u4")
    return dict(zip((held >> OWNER_SHIFT).tolist(), held.tolist(), strict=True))
