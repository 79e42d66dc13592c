"""Changes what the owner entered: one edit at a time, and on the disk before anybody sees it."""

import asyncio
import time
from collections.abc import Callable

from peer.gossip.replica import encode_shared
from peer.ratings.edit import Edit
from peer.ratings.owner import Owner
from peer.service.writer import Writer
from peer.store.owner import prepare, write_edit
from peer.store.store import Store


class Keeper:
    def __init__(
        self, owner: Owner, store: Store, writer: Writer, on_change: Callable[[Owner], None]
    ) -> None:
        self.owner = owner
        self.turn = asyncio.Lock()  # held from reading `owner` until `adopt`
        self._store = store
        self._writer = writer
        self._on_change = on_change

    async def edit(self, plan: Callable[[Owner], Edit]) -> None:
        """Make a change durable, then visible. `plan` runs off the event loop."""

        async def in_turn() -> None:
            async with self.turn:
                self.adopt(await self._writer.run(lambda: self.commit(plan(self.owner))))

        # A caller that gives up must not leave the disk ahead of the memory.
        await asyncio.shield(in_turn())

    def commit(self, edit: Edit, along: Callable[[], None] = lambda: None) -> Owner:
        """On the writer's thread. `along` writes more in the same transaction."""
        old = self.owner
        edit, owner = prepare(edit, old, time.time())
        if owner is not old:
            for profile in owner.shared.values():
                encode_shared(profile)
        with self._writer.storing(), self._store.database.transaction("FULL"):
            write_edit(self._store, edit, old, owner)
            along()
        return owner

    def adopt(self, owner: Owner) -> None:
        if owner is not self.owner:
            self.owner = owner
            self._on_change(owner)
