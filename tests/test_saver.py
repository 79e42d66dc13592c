"""What `flush` promises, while the node goes on changing."""

import asyncio
import threading


async def test_a_change_during_a_write_does_not_make_that_write_a_failure(embedded, monkeypatch):
    async with embedded() as api:
        saver, store = api.peer.saver, api.peer.store
        began, may_end, write = threading.Event(), threading.Event(), store.write_gossip

        def slow_write(*args, **options):
            began.set()
            may_end.wait(10)
            write(*args, **options)

        monkeypatch.setattr(store, "write_gossip", slow_write)
        saver.note_change(urgent=True)
        flushing = asyncio.create_task(saver.flush())
        await asyncio.to_thread(began.wait, 10)
        saver.note_change(urgent=False)
        may_end.set()
        assert await flushing
