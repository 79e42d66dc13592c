"""Editions: a domain's catalog, communities and sources, as one compressed document."""

import gc
import subprocess
import sys
import zlib
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from peer import codec, limits
from peer.errors import InputError, RefusedError
from peer.gossip.anti_entropy import Edition, split
from peer.gossip.node import Node
from peer.items.catalog import Catalog, Prepared
from peer.items.domains import FILMS
from peer.items.sources import MAX_SOURCES, Source, Sources
from peer.recommend.communities import Communities
from peer.store.store import EditionRow, Store

# Raise it when `Prepared` or the way that titles are indexed changes: peers then prepare anew.
_PREPARED_LAYOUT = 4
_PREPARED_FROM = 16_384  # bytes of an edition; a smaller one is not worth a file
_APART_FROM = 2 * limits.MIB  # and a smaller one than this is not worth a process


class _Encoded(codec.Shape):
    catalog: memoryview  # views, so that reading an edition does not hold it twice
    communities: memoryview | None
    sources: Sources = ()


class _AnyLayout(codec.Shape):
    layout: int


class _Prepared(_AnyLayout):
    catalog: msgspec.Raw
    communities: memoryview | None
    sources: Sources


class Content(NamedTuple):
    catalog: Catalog
    communities: Communities | None
    sources: tuple[Source, ...] = ()

    def extended(self, newer: Content) -> Content:
        """What to publish next. Older titles stay in the catalog, and so do their sources."""
        sources = {source.name: source for source in (*self.sources, *newer.sources)}
        if len(sources) > MAX_SOURCES:
            raise InputError(f"An edition can be made from at most {MAX_SOURCES} data sets.")
        communities = newer.communities or self.communities
        return Content(self.catalog.extended(newer.catalog), communities, (*sources.values(),))

    def _encoded_communities(self) -> memoryview | None:
        return memoryview(self.communities.encode()) if self.communities else None

    def encode(self) -> bytes:
        catalog = memoryview(self.catalog.encode())
        packed = codec.encode(_Encoded(catalog, self._encoded_communities(), self.sources))
        if len(packed) > limits.MAX_EDITION_BYTES:
            raise InputError(
                f"The catalog and communities take {len(packed) // limits.MIB} MiB, and the limit"
                f" is {limits.MAX_EDITION_BYTES // limits.MIB}. Publish fewer items or communities."
            )
        return zlib.compress(packed, 4)  # higher levels take twice as long, and gain little

    @classmethod
    def decode(cls, data: bytes, domain: str = FILMS) -> Content:
        try:
            packed = zlib.decompressobj().decompress(data, limits.MAX_EDITION_BYTES)
        except zlib.error as error:
            raise RefusedError("malformed") from error
        catalog, communities, sources = astuple(codec.decode(packed, _Encoded))
        return cls(
            Catalog.decode(catalog, domain),
            Communities.decode(communities, domain) if communities else None,
            sources,
        )

    def prepared(self) -> bytes:
        """The form that a peer stores beside a large edition, and uses without unpacking it."""
        catalog = msgspec.Raw(codec.encode(self.catalog.prepared()))
        communities = self._encoded_communities()
        return codec.encode(_Prepared(_PREPARED_LAYOUT, catalog, communities, self.sources))

    @classmethod
    def from_prepared(cls, data: memoryview, domain: str) -> Content | None:
        """None if another version of Swarmix prepared it."""
        if codec.decode(data, _AnyLayout).layout != _PREPARED_LAYOUT:
            return None
        _, catalog, communities, sources = astuple(codec.decode(data, _Prepared))
        return cls(
            Catalog.from_prepared(codec.decode(catalog, Prepared), domain),
            Communities.decode(communities, domain) if communities else None,
            sources,
        )


def _prepared(encoded: bytes, domain: str) -> bytes:
    """A process of its own leaves no gaps in the peer's memory. Its errors show again here."""
    if len(encoded) >= _APART_FROM:
        command = sys.executable, "-P", "-m", "peer.service.preparing", domain
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.run(command, input=encoded, capture_output=True, check=True).stdout
    prepared = Content.decode(encoded, domain).prepared()
    gc.collect()  # the decoded catalog refers to itself, and would stay for long
    return prepared


class Opened(NamedTuple):
    content: Content
    encoded: bytes | memoryview  # to pass on


class Editions:
    """The editions in use, one for each domain. The node may hold a newer, unreadable one."""

    def __init__(self, node: Node, store: Store) -> None:
        self.versions: dict[str, int] = {}
        self.communities: dict[str, Communities] = {}
        self.sources: dict[str, tuple[Source, ...]] = {}
        self._node = node
        self._store = store

    def load(self) -> dict[str, Catalog]:
        """Give the node the stored editions, and return their catalogs."""
        catalogs = {}
        for row in self._store.editions():
            with self._store.database.explained():
                opened = self._mapped(row.domain, row.content) or self.open(row.domain, row.content)
            catalogs[row.domain] = opened.content.catalog
            self.use(row.domain, row.version, opened.content)
            self.offer([row])
            if edition := self._node.anti_entropy.cache.get(row.domain):
                edition.pieces = split(opened.encoded)
        return catalogs

    def _mapped(self, domain: str, encoded: bytes) -> Opened | None:
        file = self._store.prepared.get(domain, encoded)
        with suppress(RefusedError):  # the process that prepared it was killed
            if file and (content := Content.from_prepared(file.prepared, domain)):
                file.release()
                return Opened(content, file.edition)
        return None

    def open(self, domain: str, encoded: bytes) -> Opened:
        """Decode an edition, and prepare it if it is large. That takes seconds."""
        if len(encoded) >= _PREPARED_FROM:
            self._store.prepared.put(domain, encoded, _prepared(encoded, domain))
            if opened := self._mapped(domain, encoded):  # unless the disk is full
                return opened
        return Opened(Content.decode(encoded, domain), encoded)

    def offer(self, rows: list[EditionRow]) -> None:
        """Let the node pass editions on. One with no admin's signature gets the founder's."""
        node = self._node
        for domain, _, head, hashes, content in rows:
            record = node.read(head, hashes, b"") if head else None
            if record and node.gate.is_admin(record.author):
                node.anti_entropy.absorb([Edition(record, split(content))])
            elif node.is_founder:
                node.anti_entropy.absorb([self.sign(domain, content, 0)])

    def sign(self, domain: str, content: bytes, now: float) -> Edition:
        node = self._node
        newest = max(node.anti_entropy.version(domain), self.versions.get(domain, 0))
        return Edition.sign(node.identity, node.swarm, domain, max(newest + 1, int(now)), content)

    def write(self, edition: Edition) -> None:
        head, hashes = edition.record.head, edition.record.body
        row = EditionRow(edition.domain, edition.version, head, hashes, edition.content)
        self._store.put_edition(row)

    def use(self, domain: str, version: int, content: Content) -> None:
        self.versions[domain] = version
        self.sources[domain] = content.sources
        self.communities.pop(domain, None)
        if content.communities:
            self.communities[domain] = content.communities
