"""Editions: a domain's catalog and communities, as one compressed document."""

import zlib
from typing import NamedTuple

from msgspec.structs import astuple

from peer import codec, limits
from peer.errors import InputError, RefusedError
from peer.gossip.anti_entropy import Edition, split
from peer.gossip.node import Node
from peer.items.catalog import Catalog
from peer.items.domains import FILMS
from peer.recommend.communities import Communities
from peer.store.store import EditionRow, Store


class _Encoded(codec.Shape):
    catalog: memoryview  # views, so that reading an edition does not hold it twice
    communities: memoryview | None


class Content(NamedTuple):
    catalog: Catalog
    communities: Communities | None

    def encode(self) -> bytes:
        communities = memoryview(self.communities.encode()) if self.communities else None
        packed = codec.encode(_Encoded(memoryview(self.catalog.encode()), communities))
        if len(packed) > limits.MAX_EDITION_BYTES:
            raise InputError(
                f"The catalog and communities take {len(packed) // limits.MIB} MiB, and the limit"
                f" is {limits.MAX_EDITION_BYTES // limits.MIB}. Publish fewer items or communities."
            )
        return zlib.compress(packed)

    @classmethod
    def decode(cls, data: bytes, domain: str = FILMS) -> "Content":
        try:
            packed = zlib.decompressobj().decompress(data, limits.MAX_EDITION_BYTES)
        except zlib.error as error:
            raise RefusedError("malformed") from error
        catalog, communities = astuple(codec.decode(packed, _Encoded))
        return cls(
            Catalog.decode(catalog, domain),
            Communities.decode(communities, domain) if communities else None,
        )


class Editions:
    """The editions in use, one for each domain. The node may hold a newer, unreadable one."""

    def __init__(self, node: Node, store: Store) -> None:
        self.versions: dict[str, int] = {}
        self.communities: dict[str, Communities] = {}
        self._node = node
        self._store = store

    def load(self) -> dict[str, Catalog]:
        """Give the node the stored editions, and return their catalogs."""
        catalogs = {}
        for domain, version, _, _, content in (rows := self._store.editions()):
            with self._store.database.explained():
                catalogs[domain], communities = Content.decode(content, domain)
            self.use(domain, version, communities)
        self.offer(rows)
        return catalogs

    def offer(self, rows: list[EditionRow]) -> None:
        """Let the node pass editions on. One with no admin's signature gets the founder's."""
        node = self._node
        for domain, _, head, hashes, content in rows:
            record = node.read(head, hashes, b"") if head else None
            if record and node.gate.is_admin(record.author):
                node.anti_entropy.absorb([Edition(record, split(content))])
            elif node.identity.key == node.swarm.founder:
                node.anti_entropy.absorb([self.sign(domain, content, 0)])

    def sign(self, domain: str, content: bytes, now: float) -> Edition:
        node = self._node
        newest = max(node.anti_entropy.version(domain), self.versions.get(domain, 0))
        return Edition.sign(node.identity, node.swarm, domain, max(newest + 1, int(now)), content)

    def write(self, edition: Edition) -> None:
        head, hashes = edition.record.head, edition.record.body
        row = EditionRow(edition.domain, edition.version, head, hashes, edition.content)
        self._store.put_edition(row)

    def use(self, domain: str, version: int, communities: Communities | None) -> None:
        self.versions[domain] = version
        self.communities.pop(domain, None)
        if communities:
            self.communities[domain] = communities
