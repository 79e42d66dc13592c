"""A transfer that keeps moving completes, and one that drips or hangs is ended."""

import asyncio
import secrets
import socket
import time

import psutil
import pytest

from peer import limits
from peer.gossip.address import Address
from peer.transport import dialler, listener, pace
from peer.transport.dialler import UnansweredError
from tests.peers import wait_for
from tests.transport import listening, send, slow_link

RATE = 8000
HURRY = 25


@pytest.fixture
def hurried(monkeypatch):
    """The usual limits, on a clock that runs HURRY times as fast."""
    monkeypatch.setattr(pace, "SLOWEST", pace.SLOWEST * HURRY)
    monkeypatch.setattr(pace, "MAX_SILENCE", pace.MAX_SILENCE / HURRY)
    for side in (dialler, listener):
        monkeypatch.setattr(side, "ALLOWANCE", side.ALLOWANCE / HURRY)


def head(size):
    return f"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: {size}\r\n\r\n".encode()


async def both_ways(rate, size):
    async def one(request, answer):
        async with listening(answer) as server, slow_link(server.at, rate) as link:
            assert await send(link, request) == answer
            assert (server.heard[0][0], server.traffic.refused) == (len(request), {})

    await asyncio.gather(one(bytes(size), b"small"), one(b"small", bytes(size)))


async def test_a_large_message_crosses_a_slow_link_either_way(hurried):
    await both_ways(RATE * HURRY, 450_000)


@pytest.mark.slow
async def test_at_8_kb_a_second_by_the_real_clock():
    await both_ways(RATE, 360_000)


async def until(condition):
    await asyncio.to_thread(wait_for, condition)


@pytest.mark.parametrize("start", [100, 12 * limits.MIB])
async def test_a_caller_that_drips_is_cut_off_however_fast_it_began(hurried, start):
    async with listening() as server:
        _, writer = await asyncio.open_connection(*server.at)
        writer.write(head(limits.MAX_MESSAGE_BYTES) + bytes(start))
        async with asyncio.timeout(20):
            while not server.traffic.refused["slow"]:
                writer.write(bytes(10))
                await asyncio.sleep(0.02)
        writer.close()


async def test_a_caller_that_never_reads_is_cut_off(hurried):
    async with listening(bytes(12 * limits.MIB)) as server:
        with socket.create_connection(server.at) as caller:
            caller.sendall(head(5) + b"small")
            async with asyncio.timeout(10):  # the kernel's usual 4 MB would buy four times this
                await until(lambda: server.traffic.refused["slow"])


async def test_a_partner_that_never_reads_is_given_up_and_its_socket_closed(hurried):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        address = Address(*deaf.getsockname())
        async with asyncio.timeout(10):
            with pytest.raises(UnansweredError, match="in time"):
                await send(address, bytes(12 * limits.MIB))
        await until(lambda: all(c.raddr != address for c in psutil.Process().net_connections()))


async def test_a_slow_transfer_outlives_the_connections_that_come_and_go():
    async with listening() as server:
        reader, writer = await asyncio.open_connection(*server.at)
        writer.write(head(20_000) + bytes(10_000))
        others = []
        for number in range(2 * listener.MAX_CONNECTIONS):
            others.append((await asyncio.open_connection(*server.at))[1])
            others[-1].write(head(1000) + bytes(900) if number % 2 else b"")
        assert await send(server.at) == b"answer"
        writer.write(bytes(10_000))
        assert (await reader.read()).endswith(b"answer")
        assert server.traffic.refused["crowded"] >= listener.MAX_CONNECTIONS
        for other in (writer, *others):
            other.close()


@pytest.mark.slow
def test_two_peers_trade_large_profiles_over_a_link_of_72_kbit_a_second(machine):
    """The kernel shapes the link, which then carries a little over 8 kB of payload a second."""
    here, there = machine(), machine()
    here.wire("lan", "10.0.0.1/24", there, "10.0.0.2/24")
    for end in (here, there):
        end.ip("link set lan gso_max_segs 1")
        end.run(
            "tc",
            *[
                "qdisc",
                "add",
                "dev",
                "lan",
                "root",
                "tbf",
                "rate",
                "72kbit",
                "burst",
                "4kb",
                "latency",
                "2s",
            ],
        )

    def profile():
        return {secrets.token_urlsafe(140): 5 for _ in range(1500)}

    hub = here.peer("--listen", "0.0.0.0:7470", "--interval", "1", ratings=profile())
    friend = there.peer("--listen", "127.0.0.1:0", "--interval", "1", ratings=profile())
    friend.stop()
    friend.start("--buddy", hub.invite)
    wait_for(lambda: time.sleep(0.5) or (hub.neighbors() and friend.neighbors()), 240)
    assert hub.log.read_text() + friend.log.read_text() == ""
