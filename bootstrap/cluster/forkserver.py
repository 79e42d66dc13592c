"""The process that peers are forked from, so that they share the memory of its imports.

It has one thread, and never sees the data set. It takes orders on its standard input, and each peer
reports on one shared pipe. Two more pipes speak to all peers at once, by being closed.
"""

import asyncio
import gc
import logging
import os
import random
import signal
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import msgspec
import uvloop

from peer.errors import SwarmixError
from peer.gossip.address import LOCAL
from peer.gossip.envelope import NONCE_BYTES, Envelopes
from peer.gossip.paper import make_node
from peer.gossip.settings import Settings
from peer.gossip.wire import Message
from peer.items.domains import FILMS
from peer.members.identity import Identity
from peer.members.membership import Membership
from peer.members.swarm import Swarm
from peer.profile import Profile
from peer.service.daemon import serve
from peer.service.options import Options

GRACE_SECONDS = 10  # for a peer to store its cache, while all the others do the same
_MAX_PROBLEM = 300  # a write of up to 512 bytes to a pipe is never interleaved with another


class Pipes(NamedTuple):
    reports: int
    gate: int  # closed when gossip may begin
    lifeline: int  # closed when the launcher stops or dies


class Order(msgspec.Struct):
    number: int
    folder: bytes
    options: Options


class Report(msgspec.Struct, omit_defaults=True):
    number: int
    pid: int = 0
    id: str = ""
    address: str = ""
    api: str = ""
    token: str = ""
    problem: str = ""


def main() -> None:
    pipes = Pipes(*map(int, sys.argv[1:]))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system reaps the peers
    decoder = msgspec.json.Decoder(Order)
    _rehearse()
    gc.freeze()  # or a peer's collector would write to, and so copy, every shared page
    for line in sys.stdin.buffer:
        order = decoder.decode(line)
        try:
            if os.fork() == 0:
                _be_peer(order, pipes)
        except OSError as error:
            _report(pipes, Report(order.number, problem=f"Cannot fork: {error.strerror}."))
    with suppress(ChildProcessError):
        os.wait()  # with SIGCHLD ignored, this lasts until every peer has ended


def _rehearse() -> None:
    """What libraries set up at first use is shared too, if that use comes before the fork."""
    "localhost".encode("idna")
    membership = Membership.by_key(Swarm(bytes(32), entry="key"))
    people = [Identity(bytes([number]) * 32) for number in range(2)]
    caller, called = (make_node(one, membership, Settings(), random.Random(0)) for one in people)
    envelopes = Envelopes(caller.identity, membership.swarm, lambda: membership.key)
    for node in (caller, called):
        node.share({FILMS: Profile.of({"1": 5, "2": 4}, history={"1": 1})}, 1.0)
    caller.partners.befriend(["127.0.0.1:1"])
    for exchange in caller.start(1.0):
        while request := exchange.request:
            received = envelopes.open(envelopes.seal(request, bytes(NONCE_BYTES)), Message)
            caller.resume(exchange, called.answer(received, LOCAL, 1.0), LOCAL, 1.0)


def _be_peer(order: Order, pipes: Pipes) -> None:
    try:
        logging.basicConfig(format=f"%(asctime)s peer {order.number}: %(message)s")
        uvloop.run(_run(order, pipes))
    except Exception as error:
        if not isinstance(error, SwarmixError):
            traceback.print_exc()
        problem = str(error).encode()[:_MAX_PROBLEM].decode(errors="ignore") or repr(error)
        _report(pipes, Report(order.number, problem=problem))
    finally:
        os._exit(0)


async def _run(order: Order, pipes: Pipes) -> None:
    loop, gate = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(1))  # every thread costs memory
    async with serve(os.fsdecode(order.folder), order.options, gate=gate) as api:

        def begin() -> None:
            node.hurry = 0  # haste lets one newcomer catch up, but a crowd of them would only queue
            gate.set()

        def stop() -> None:
            signal.alarm(GRACE_SECONDS)
            api.stopped.set()

        node = api.peer.node
        phase = random.uniform(0, order.options.interval or 0)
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
