"""The one thread that writes to the store, so that the event loop never waits for the disk."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from peer.errors import StorageError


class Writer:
    def __init__(self) -> None:
        self.closed = False
        self._thread = ThreadPoolExecutor(1, "swarmix-writer")
        self._storing = threading.Lock()

    async def run[T](self, work: Callable[[], T]) -> T:
        """`work` may take long to prepare, and touches the store only inside `storing`."""
        self._check_open()
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def store[T](self, write: Callable[[], T]) -> T:
        def work() -> T:
            with self.storing():
                return write()

        return await self.run(work)

    @contextmanager
    def storing(self) -> Iterator[None]:
        with self._storing:
            self._check_open()
            yield

    def close(self) -> None:
        """Wait for a write that has begun, but not for one that is still being prepared."""
        with self._storing:
            self.closed = True
        self._thread.shutdown(wait=False)

    def _check_open(self) -> None:
        if self.closed:
            raise StorageError("The peer has stopped, so this change was not made.")
