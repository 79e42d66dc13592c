"""A listener and a dialler with no peer behind them, and a slow link to put between the two."""

import asyncio
from contextlib import aclosing, asynccontextmanager, suppress

from aiohttp import web

from peer.gossip.address import Address
from peer.gossip.partners import Partner
from peer.transport import sockets
from peer.transport.dialler import Dialler
from peer.transport.listener import Listener
from peer.transport.traffic import Traffic


def anything(header):
    pass


@asynccontextmanager
async def listening(answer=b"answer", proxy=None, bound=None):
    """`.heard` collects the size and the host number of each request."""

    async def respond(envelope, host):
        server.heard.append((len(envelope), host))
        return answer

    traffic = Traffic()
    server = Listener(anything, respond, traffic, proxy)
    bound = bound or sockets.bind(Address("127.0.0.1", 0), "--listen")
    server.heard, server.traffic, server.at = [], traffic, Address(*bound.getsockname())
    runner = web.ServerRunner(server, shutdown_timeout=0.01)
    await runner.setup()
    await web.SockSite(runner, bound).start()
    try:
        yield server
    finally:
        await runner.cleanup()


async def send(address, envelope=b"request"):
    async with aclosing(Dialler(anything, Traffic())) as dialler:
        return (await dialler.send(Partner(str(address), True), envelope))[0]


@asynccontextmanager
async def slow_link(target, rate):
    """Carries `rate` bytes a second each way, behind the buffers of its own two sockets."""

    async def carry(reader, writer):
        loop = asyncio.get_running_loop()
        with suppress(OSError):
            due = loop.time()
            while piece := await reader.read(rate // 20):
                due = max(due, loop.time() - 0.5) + len(piece) / rate
                await asyncio.sleep(due - loop.time())
                writer.write(piece)
        writer.close()

    async def connect(near_reader, near_writer):
        far_reader, far_writer = await asyncio.open_connection(*target)
        await asyncio.gather(carry(near_reader, far_writer), carry(far_reader, near_writer))

    async with await asyncio.start_server(connect, "127.0.0.1", 0) as server:
        yield Address(*server.sockets[0].getsockname())
