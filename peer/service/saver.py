"""Stores the node: at once where a promise rests on it, otherwise many changes at a time."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from peer.errors import StorageError
from peer.gossip.node import Node
from peer.service.problems import Problems
from peer.service.writer import Writer
from peer.store import gossip
from peer.store.store import Store

SAVE_DELAY = 15.0  # seconds: the most gossip that a kill can cost
PROMPT_SAVES = 6  # so many follow each other without that delay, which covers a quiet swarm
SCRUB_DELAY = 30.0  # seconds between rewrites of the database, to erase what was retracted
_SOON = 0.5


class Saver:
    def __init__(self, node: Node, store: Store, writer: Writer, problems: Problems) -> None:
        self._node = node
        self._store = store
        self._writer = writer
        self._problems = problems
        # Changes are numbered: the last one noted, the last urgent one, and the last one stored.
        self._noted = self._urgent = self._stored = 0
        self._turn = asyncio.Lock()
        self._saving: asyncio.Task[None] | None = None
        self._scrubbing: asyncio.Task[None] | None = None
        self._budget_spent_until = self._next_scrub = 0.0
        if store.needs_scrub:  # the last run may have been killed before it could
            self._scrub_soon()

    def note_change(self, *, urgent: bool) -> None:
        self._noted += 1
        if urgent:
            self._urgent = self._noted
        if self._saving is None and not self._writer.closed:
            self._saving = asyncio.create_task(self._save_in_time())

    async def flush(self) -> bool:
        """Store what may not wait, before a message leaves. False if the disk refused."""
        needed = self._urgent
        if self._stored < needed:
            await asyncio.shield(self._save(needed))
        return self._stored >= needed

    async def _save_in_time(self) -> None:
        try:
            while self._stored < self._noted:
                now = time.monotonic()
                spent = max(self._budget_spent_until, now - PROMPT_SAVES * SAVE_DELAY) + SAVE_DELAY
                self._budget_spent_until = spent
                await asyncio.sleep(max(0, spent - now))
                await asyncio.shield(self._save(self._noted))
        finally:
            self._saving = None

    async def _save(self, needed: int) -> None:
        """Store the node as it is now, unless that change has been stored meanwhile."""
        async with self._turn:
            if self._stored >= needed:
                return
            noted, urgent = self._noted, self._stored < self._urgent
            write = partial(self._store.write_gossip, *gossip.snapshot(self._node), synced=urgent)
            try:
                await self._writer.store(write)
            except StorageError as error:
                if not self._writer.closed:
                    self._problems.report("store", str(error))
                return
            self._stored = noted
            self._problems.solve("store")
            if self._store.needs_scrub:
                self._scrub_soon()

    def _scrub_soon(self) -> None:
        if self._scrubbing is None and not self._writer.closed:
            self._scrubbing = asyncio.create_task(self._scrub())

    async def _scrub(self) -> None:
        with suppress(StorageError):  # the peer has stopped
            while self._store.needs_scrub:
                await asyncio.sleep(max(_SOON, self._next_scrub - time.monotonic()))
                self._next_scrub = time.monotonic() + SCRUB_DELAY
                await self._writer.store(self._store.scrub)
        self._scrubbing = None

    def close(self) -> None:
        """After the writer has closed. The last save keeps the clock's running time too."""
        for task in filter(None, (self._saving, self._scrubbing)):
            task.cancel()
        try:
            urgent = self._stored < self._urgent
            self._store.write_gossip(*gossip.snapshot(self._node), synced=urgent)
        except StorageError as error:
            self._problems.report("store", str(error))
            return
        if self._store.needs_scrub:
            self._store.scrub()
