"""Puts editions to use: those that the owner publishes, and those that arrive by gossip."""

import time
from contextlib import suppress

from peer.errors import InputError, RefusedError, StorageError
from peer.gossip.anti_entropy import Edition, split
from peer.gossip.node import Node
from peer.ratings.edit import under
from peer.ratings.owner import Owner
from peer.service import process
from peer.service.edition import Content, Editions, Opened
from peer.service.keeper import Keeper
from peer.service.problems import Problems
from peer.service.writer import Writer
from peer.store.store import Store


class Publisher:
    def __init__(
        self,
        node: Node,
        editions: Editions,
        keeper: Keeper,
        store: Store,
        writer: Writer,
        problems: Problems,
    ) -> None:
        self._node = node
        self._editions = editions
        self._keeper = keeper
        self._store = store
        self._writer = writer
        self._problems = problems

    async def publish(self, content: Content, domain: str) -> Edition:
        """Sign a new edition. The catalog only grows, and no id changes its meaning."""
        if not self._node.is_admin:
            raise InputError("Only the peer that founded the swarm, or an admin, can publish.")

        editions = self._editions
        async with self._keeper.turn:
            held = Content(
                self._keeper.owner.shelf(domain).catalog,
                editions.communities.get(domain),
                editions.sources.get(domain, ()),
            )
            content = await self._writer.run(lambda: held.extended(content))
            edition = editions.sign(domain, await self._writer.run(content.encode), time.time())
            await self._take_up(edition)
            self._node.anti_entropy.absorb([edition])
        return edition

    async def read_arrived(self, domain: str) -> None:
        async with self._keeper.turn:
            if (edition := self._node.anti_entropy.cache.get(domain)) is None:
                return
            try:
                await self._take_up(edition)
            except RefusedError:
                self._problems.report("edition", "The new edition cannot be read. Upgrade Swarmix.")
            except InputError as error:
                self._problems.report("edition", f"Cannot use the new edition: {error}")
            except StorageError as error:
                self._node.anti_entropy.cache.pop(domain, None)  # so that it is fetched again
                self._problems.report("edition", str(error))

    async def take_over(self) -> None:
        """After a removal, the founder takes over what the removed admin had published."""
        node = self._node
        if node.is_founder and self._editions.versions.keys() - node.anti_entropy.cache.keys():
            with suppress(StorageError):
                self._editions.offer(await self._writer.store(self._store.editions))

    async def _take_up(self, edition: Edition) -> None:
        def work() -> tuple[Owner, Opened]:
            opened = self._editions.open(edition.domain, edition.content)
            edit = under(self._keeper.owner, edition.domain, opened.content.catalog)
            return self._keeper.commit(edit, lambda: self._editions.write(edition)), opened

        owner, opened = await self._writer.run(work)
        self._editions.use(edition.domain, edition.version, opened.content)
        edition.pieces = split(opened.encoded)
        self._problems.solve("edition")
        self._keeper.adopt(owner)
        process.trim()
