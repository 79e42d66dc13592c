"""What the containers of docker-compose.yml run: a seed that deals out users, and their peers."""

import asyncio
import signal
import socket
import sys
import urllib.request
from contextlib import AsyncExitStack
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

import click
import msgspec
from aiohttp import web

from bootstrap.seeding import seeding
from peer.cli.options import dir_option
from peer.cli.output import say
from peer.cli.run import run
from peer.errors import InputError, SwarmixError
from peer.items.domains import FILMS
from peer.members.invite import Invite
from peer.service.daemon import serve
from peer.service.options import Options
from peer.store.home import Home, write_whole

if TYPE_CHECKING:
    from bootstrap.data.dataset import Dataset

GOSSIP_PORT, SEED_PORT = 7470, 7472
SEED, FIRST = "seed", "first"  # host names in docker-compose.yml
BUDDIES = 2


class Place(msgspec.Struct):
    """All that a peer's container learns from the seed."""

    user: str | None  # None once the data set has run out of users
    ratings: dict[str, float]
    invite: str
    history: dict[str, int] = msgspec.field(default_factory=dict)


class Seating(msgspec.Struct):
    """The host that plays each user, in the data set's order."""

    data: str
    hosts: list[str] = msgspec.field(default_factory=lambda: [FIRST])

    def place(self, host: str, data: Dataset, invite: Invite) -> Place:
        """Buddies are earlier hosts, so the graph is connected; and names outlast an address."""
        if host not in self.hosts:
            self.hosts.append(host)
        seat = self.hosts.index(host)
        earlier = [SEED, *self.hosts[:seat]]
        buddies = Random(seat).sample(earlier, min(BUDDIES, len(earlier)))
        text = invite._replace(addresses=[f"{name}:{GOSSIP_PORT}" for name in buddies]).encode()
        if seat >= len(data.users):
            return Place(None, {}, text)
        return Place(data.users[seat], data.ratings(seat), text, data.history(seat))


@click.group()
def testbed() -> None:
    """The two roles in the docker-compose testbed."""


@testbed.command()
@click.argument("data")
@dir_option
def seed(data: str, dir: Path | None) -> None:
    """Found the swarm, publish DATA's titles and communities, and give each caller one user."""
    asyncio.run(_seed(data, Home(dir).folder))


async def _seed(name: str, folder: Path) -> None:
    from bootstrap.data.load import load
    from bootstrap.publishing import content_of  # scipy, which no peer should pay for

    file = folder / "seating.json"
    seating = msgspec.json.decode(file.read_bytes(), type=Seating) if file.exists() else None
    if seating and seating.data != name:
        raise InputError(f"This swarm plays {seating.data}. Run `docker compose down` first.")
    data = load(name)
    content = None if seating else content_of(data)
    seats = seating or Seating(name)

    async def deal(request: web.Request) -> web.Response:
        place = seats.place(request.match_info["host"], data, invite)
        _save(file, seats)
        return web.Response(body=msgspec.json.encode(place), content_type="application/json")

    app = web.Application()
    app.router.add_post("/places/{host:[a-z0-9-]{1,63}}", deal)
    runner = web.AppRunner(app)
    async with AsyncExitStack() as stack:
        # Bound before the health check can pass, so that no peer finds the door shut.
        door = stack.enter_context(socket.create_server(("", SEED_PORT)))
        api = await stack.enter_async_context(
            serve(folder, Options(listen=f"0.0.0.0:{GOSSIP_PORT}"))
        )
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, api.stopped.set)
        if content:
            await api.peer.publish(content)
        _save(file, seats)
        invite = Invite.decode((await api.invite()).invite)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, door).start()
        say(f"Dealing out the {len(data.users):,} users of {data.name}.")
        await api.stopped.wait()


@testbed.command()
@click.argument("seed_url")
@dir_option
def peer(seed_url: str, dir: Path | None) -> None:
    """Get a user from the seed, the first time, and then be `swarmix run`."""
    folder = Home(dir).folder
    file = folder / "place.json"
    if not file.exists():
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{seed_url}/places/{socket.gethostname()}", b"", timeout=60) as answer:
            dealt = msgspec.json.decode(answer.read(), type=Place)
        asyncio.run(_enter(folder, dealt))
        _save(file, dealt)
    place = msgspec.json.decode(file.read_bytes(), type=Place)
    say(f"Playing user {place.user}." if place.user else "No user is left: starting empty.")
    run.main(["--dir", str(folder), "--buddy", place.invite])


async def _enter(folder: Path, place: Place) -> None:
    async with serve(folder, Options(listen="127.0.0.1:0", api="127.0.0.1:0")) as api:
        await api.patch_ratings(seeding(place.ratings, place.history, FILMS))


def _save(file: Path, value: object) -> None:
    write_whole(file, msgspec.json.encode(value))


if __name__ == "__main__":
    try:
        testbed()
    except (SwarmixError, OSError) as error:
        sys.exit(f"Error: {error}")
