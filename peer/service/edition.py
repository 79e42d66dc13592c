"""What the founder publishes: the catalog and the communities, as one compressed document."""

import zlib
from typing import NamedTuple

from peer import limits
from peer.errors import InputError, RefusedError
from peer.gossip import wire
from peer.items.catalog import Catalog
from peer.recommend.communities import Communities


class _Encoded(NamedTuple):
    catalog: memoryview  # views, so that reading an edition does not hold it twice
    communities: memoryview | None


class Content(NamedTuple):
    catalog: Catalog
    communities: Communities | None

    def encode(self) -> bytes:
        communities = memoryview(self.communities.encode()) if self.communities else None
        packed = wire.encode(_Encoded(memoryview(self.catalog.encode()), communities))
        if len(packed) > limits.MAX_EDITION_BYTES:
            raise InputError(
                f"The catalog and communities take {len(packed) // limits.MIB} MiB, and the limit"
                f" is {limits.MAX_EDITION_BYTES // limits.MIB}. Publish fewer items or communities."
            )
        return zlib.compress(packed)

    @classmethod
    def decode(cls, data: bytes) -> "Content":
        try:
            packed = zlib.decompressobj().decompress(data, limits.MAX_EDITION_BYTES)
        except zlib.error as error:
            raise RefusedError("malformed") from error
        catalog, communities = wire.decode(packed, _Encoded)
        return cls(
            Catalog.decode(catalog), Communities.decode(communities) if communities else None
        )
