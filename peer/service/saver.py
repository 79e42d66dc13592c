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
        self._changed = self._urgent = False
        self._turn = asyncio.Lock()
        self._saving: asyncio.Task[None] | None = None
        self._scrubbing: asyncio.Task[None] | None = None
        self._budget_spent_until = self._next_scrub = 0.0
        if store.needs_scrub:  # the last run may have been killed before it could
            self._scrub_soon()

    def note_change(self, *, urgent: bool) -> None:
        self._changed = True
        self._urgent |= urgent
        if self._saving is None and not self._writer.closed:
            self._saving = asyncio.create_task(self._save_in_time())

    async def flush(self) -> bool:
        """Store what may not wait, before a message leaves. False if the disk refused."""
        if self._urgent:
            await asyncio.shield(self._save(only_urgent=True))
        return not self._urgent

    async def _save_in_time(self) -> None:
        try:
            while self._changed:
                now = time.monotonic()
                spent = max(self._budget_spent_until, now - PROMPT_SAVES * SAVE_DELAY) + SAVE_DELAY
                self._budget_spent_until = spent
                await asyncio.sleep(max(0, spent - now))
                await asyncio.shield(self._save(only_urgent=False))
        finally:
            self._saving = None

    async def _save(self, *, only_urgent: bool) -> None:
        async with self._turn:
            if not (self._urgent if only_urgent else self._changed):
                return
            urgent, self._changed = self._urgent, False
            write = partial(self._store.write_gossip, *gossip.snapshot(self._node), synced=urgent)
            try:
                await self._writer.store(write)
            except StorageError as error:
                self._changed = True
                if not self._writer.closed:
                    self._problems.report("store", str(error))
                return
            self._urgent &= self._changed  # a change that came meanwhile may be urgent too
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
            self._store.write_gossip(*gossip.snapshot(self._node), synced=self._urgent)
        except StorageError as error:
            self._problems.report("store", str(error))
            return
        if self._store.needs_scrub:
            self._store.scrub()
