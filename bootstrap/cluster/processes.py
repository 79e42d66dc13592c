"""The launcher's end of the fork server. It holds four pipes, however many peers there are."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO

import msgspec

from bootstrap.cluster.forkserver import GRACE_SECONDS, Order, Pipes, Report
from peer.errors import SwarmixError
from peer.service.process import BLAS_THREADS

_STARTING_AT_ONCE = 16
_PATIENCE = 60
_ENVIRONMENT = {
    **dict.fromkeys(BLAS_THREADS, "1"),  # they do not survive a fork
    "UV_THREADPOOL_SIZE": "1",
    "MALLOC_ARENA_MAX": "1",  # glibc would give each of a peer's threads a heap of its own
    "MALLOC_MMAP_THRESHOLD_": "32768",  # and would keep what reading an edition briefly needs
}


class Processes:
    def __init__(
        self, orders: IO[bytes], reports: asyncio.StreamReader, gate: IO[bytes], log: Path
    ) -> None:
        self._orders = orders
        self._reports = reports
        self._gate = gate
        self._log = log

    async def start(self, orders: Sequence[Order]) -> AsyncIterator[Report]:
        """Each peer's report, as it comes up."""
        ahead = min(_STARTING_AT_ONCE, len(orders))
        for turn in range(len(orders) + ahead):
            if turn >= ahead:
                yield await self._report()
            if turn < len(orders):
                self._orders.write(msgspec.json.encode(orders[turn]) + b"\n")

    async def _report(self) -> Report:
        line = b""
        with suppress(TimeoutError):
            line = await asyncio.wait_for(self._reports.readline(), _PATIENCE)
        if not line:
            raise SwarmixError(f"A peer did not start. {self._log} may say why.")
        report = msgspec.json.decode(line, type=Report)
        if report.problem:
            raise SwarmixError(f"Peer {report.number} did not start. {report.problem}")
        return report

    def open_gate(self) -> None:
        self._gate.close()


@asynccontextmanager
async def processes(log: Path, lock: int) -> AsyncIterator[Processes]:
    """No peer outlives the block. Each inherits the lock, so it is held until the last has gone."""
    with ExitStack() as ours:
        (reports, their_reports), (their_gate, gate), (their_lifeline, lifeline) = (
            [ours.enter_context(end) for end in _pipe()] for _ in Pipes._fields
        )
        theirs = their_reports, their_gate, their_lifeline
        pipes = Pipes(*(end.fileno() for end in theirs))
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "bootstrap.cluster.forkserver", *map(str, pipes)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=ours.enter_context(log.open("wb")),
            stderr=subprocess.STDOUT,
            pass_fds=(*pipes, lock),
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C is for the launcher, which stops them in order
        )
        assert server.stdin
        for end in theirs:
            end.close()
        reader = asyncio.StreamReader()
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), reports
        )
        try:
            yield Processes(server.stdin, reader, gate, log)
        finally:
            lifeline.close()
            server.stdin.close()
            try:
                # The pipe ends when the last process that could write to it has.
                await asyncio.wait_for(reader.read(), GRACE_SECONDS)
            except TimeoutError:
                with suppress(ProcessLookupError):
                    os.killpg(server.pid, signal.SIGKILL)
            transport.close()
            server.wait()


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb", 0), os.fdopen(writing, "wb", 0)
