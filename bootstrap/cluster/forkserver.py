"""The process that peers are forked from, so that they share the memory of its imports.

It never sees the data set. It takes orders on its standard input, and each peer reports on one
shared pipe. Two more pipes speak to all peers at once, by being closed.
"""

import asyncio
import logging
import os
import random
import shutil
import signal
import sys
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import uvloop

from bootstrap.cluster import rehearsal
from bootstrap.cluster.host import GRACE_SECONDS, Order, Report, peer_folder
from peer.errors import SwarmixError
from peer.service.daemon import serve
from peer.service.process import keep_trimming

_MAX_PROBLEM = 300  # a write of up to 512 bytes to a pipe is never interleaved with another


class Pipes(NamedTuple):
    reports: int
    gate: int  # closed when gossip may begin
    lifeline: int  # closed when the launcher, or the Dask worker, stops or dies


def main() -> None:
    folder, afterwards, *pipes = sys.argv[1:]
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system reaps the peers
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it ends with its input, and then clears up
    try:
        _fork_on_order(Path(folder), Pipes(*map(int, pipes)))
    finally:
        if afterwards == "delete":
            shutil.rmtree(folder, ignore_errors=True)


def _fork_on_order(folder: Path, pipes: Pipes) -> None:
    decoder = msgspec.json.Decoder(Order)
    rehearsal.prepare(folder)
    # That leaves libuv an idle thread, which holds no lock. Each child starts one of its own.
    warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
    for line in sys.stdin.buffer:
        order = decoder.decode(line)
        try:
            if os.fork() == 0:
                _be_peer(peer_folder(folder, order.number), order, pipes)
        except OSError as error:
            _report(pipes, Report(order.number, problem=f"Cannot fork: {error.strerror}."))
    os.killpg(0, signal.SIGCONT)  # a suspended peer would never see the lifeline close
    with suppress(ChildProcessError):
        os.wait()  # with SIGCHLD ignored, this lasts until every peer has ended


def _be_peer(folder: Path, order: Order, pipes: Pipes) -> None:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # so that it learns how its own children end
        logging.basicConfig(format=f"%(asctime)s peer {order.number}: %(message)s")
        uvloop.run(_run(folder, order, pipes))
    except Exception as error:
        if not isinstance(error, SwarmixError):
            traceback.print_exc()
        problem = str(error).encode()[:_MAX_PROBLEM].decode(errors="ignore") or repr(error)
        _report(pipes, Report(order.number, problem=problem))
    finally:
        os._exit(0)


async def _run(folder: Path, order: Order, pipes: Pipes) -> None:
    loop, gate = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(1))  # every thread costs memory
    async with serve(folder, order.options, gate=gate) as api:

        def begin() -> None:
            node.hurry = 0  # haste lets one newcomer catch up, but a crowd of them would only queue
            gate.set()

        def stop() -> None:
            signal.alarm(GRACE_SECONDS)
            api.stopped.set()

        keep_trimming()
        node = api.peer.node
        node.caches.counts_hosts = False  # here a host has hundreds of honest members
        phase = random.uniform(0, order.options.fixed_interval or 0)
        _when_closed(pipes.gate, lambda: loop.call_later(phase, begin))
        _when_closed(pipes.lifeline, stop)
        loop.add_signal_handler(signal.SIGTERM, stop)
        identity, token = node.identity.id.hex(), api.token if order.options.auth else ""
        _report(
            pipes,
            Report(order.number, os.getpid(), identity, node.reach.address, api.address, token),
        )
        await api.stopped.wait()


def _when_closed(pipe: int, then: Callable[[], object]) -> None:
    def closed() -> None:
        loop.remove_reader(pipe)
        then()

    loop = asyncio.get_running_loop()
    loop.add_reader(pipe, closed)


def _report(pipes: Pipes, report: Report) -> None:
    with suppress(BrokenPipeError):  # the launcher is gone, and the lifeline will say so
        os.write(pipes.reports, msgspec.json.encode(report) + b"\n")


if __name__ == "__main__":
    main()
