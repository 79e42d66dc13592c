"""The launcher's end of a Dask worker's share of the peers."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from bootstrap.cluster import worker
from bootstrap.cluster.folder import Folder
from bootstrap.cluster.host import (
    GRACE_SECONDS,
    Answer,
    NoAnswerError,
    Order,
    Report,
    Request,
    Room,
)
from bootstrap.cluster.relay import Relay
from bootstrap.cluster.worker import Failure, Job, OpenGate, Reply, Result, Stop
from peer.errors import SwarmixError
from peer.gossip.address import Address

_GATHER_SECONDS = 0.02  # a batch costs Dask about as much as a single job
_STARTING_AT_ONCE = 16
_PATIENCE = 90
_LEASE_SECONDS = 0.25  # between looks at the lease
_JOURNEY_SECONDS = 3  # allowed for the way to a worker and back


class Worker:
    """A host, and its peers while they run."""

    def __init__(self, client: Any, address: str, ip: str, room: Room) -> None:
        self.worker: str | None = address
        self.room = room
        self.is_lost = False
        self._client = client
        self._ip = ip
        self._relay = Relay(self.request)
        self._starting = asyncio.Semaphore(_STARTING_AT_ONCE)
        self._numbers = itertools.count()
        self._unsent: dict[int, Job] = {}
        self._awaited: dict[int, asyncio.Queue[Result]] = {}
        self._has_jobs = asyncio.Event()
        self._sent_at: float | None = None  # of the batch that is on its way

    @asynccontextmanager
    async def running(self, folder: Folder, lock: int) -> AsyncIterator[Worker]:
        there = [self.worker]
        try:
            lease = await self._client.scatter("lease", workers=there, hash=False, direct=False)
            await self._client.run(worker.begin, lease.key, workers=there)
        except Exception as error:  # Dask raises whatever the worker did
            raise SwarmixError(f"The worker {self.worker} cannot host peers: {error}") from error
        serving = asyncio.create_task(self._serve(lease, folder))
        try:
            async with self._relay:
                yield self
        finally:
            with suppress(NoAnswerError):
                await self._do(Stop(), GRACE_SECONDS)
            serving.cancel()

    async def start(self, order: Order) -> Report:
        # Others may use a worker's machine, so there the API wants its token.
        options = replace(order.options, listen=str(Address(self._ip, 0)), auth=True)
        async with self._starting:
            report = await self._do(replace(order, options=options), _PATIENCE)
        assert isinstance(report, Report)
        return replace(report, api=await self._relay.open(order.number))

    async def request(self, request: Request) -> Answer:
        answer = await self._do(request, request.patience)
        assert isinstance(answer, Answer)
        return answer

    async def open_gate(self) -> None:
        await self._do(OpenGate(), _PATIENCE)

    async def _do(self, job: Job, patience: float) -> Result:
        """A worker that has already been silent for longer than `patience` is not waited for."""
        silence = 0 if self._sent_at is None else time.monotonic() - self._sent_at
        number = next(self._numbers)
        result: Result = Failure("It does not answer.")
        if not self.is_lost:
            self._unsent[number] = job
            self._awaited[number] = arrival = asyncio.Queue[Result]()
            self._has_jobs.set()
            try:
                with suppress(TimeoutError):
                    seconds = patience + _JOURNEY_SECONDS - silence
                    result = await asyncio.wait_for(arrival.get(), seconds)
            finally:
                self._unsent.pop(number, None)
                del self._awaited[number]
        if isinstance(result, Failure):
            raise NoAnswerError(f"At the worker {self.worker}: {result.why}")
        return result

    async def _serve(self, lease: Any, folder: Folder) -> None:
        """Until the worker is lost. A dead one shows first in the loss of its data, the lease."""
        carrying = asyncio.create_task(self._carry(lease.key, folder))
        try:
            while lease.status == "finished" and not carrying.done():
                await asyncio.sleep(_LEASE_SECONDS)
        finally:
            carrying.cancel()
            lease.release()  # a worker that was only cut off stops its peers when it hears this
        self.is_lost = True
        for arrival in self._awaited.values():
            arrival.put_nowait(Failure("It is gone."))

    async def _carry(self, lease: str, folder: Folder) -> None:
        """Take jobs to the worker and bring results back, for as long as that works."""
        while True:
            if not self._awaited:
                self._has_jobs.clear()
                await self._has_jobs.wait()
            await asyncio.sleep(_GATHER_SECONDS)
            batch, self._unsent = self._unsent, {}
            if (reply := await self._exchange(lease, batch)) is None:
                return
            for number in reply.results.keys() & self._awaited.keys():
                self._awaited[number].put_nowait(reply.results[number])
            if reply.log:
                with suppress(OSError), folder.log.open("ab") as log:
                    log.write(reply.log)

    async def _exchange(self, lease: str, batch: dict[int, Job]) -> Reply | None:
        """None if the worker is gone, or was restarted and knows nothing of us."""
        message = {"op": lease, "batch": msgspec.msgpack.encode(batch)}
        self._sent_at = time.monotonic()
        try:
            reply = await self._client.scheduler.proxy(msg=message, worker=self.worker)
            return msgspec.msgpack.decode(reply, type=Reply)
        except Exception:  # Dask raises whatever the scheduler or the worker did
            return None
        finally:
            self._sent_at = None
