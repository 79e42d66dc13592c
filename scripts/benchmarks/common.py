"""What the benchmarks share: comparisons, processes and a crowd of peers to gossip with."""

import asyncio
import json
import statistics
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp

from bootstrap.data.dataset import Dataset
from bootstrap.lab.verdicts import Row
from bootstrap.publishing import content_of
from peer.service.api import Api
from peer.service.daemon import serve
from peer.service.options import Options
from peer.service.schema import RatingsPatch

SWARMIX = str(Path(sys.executable).with_name("swarmix"))
ANY = "127.0.0.1:0"
TOKEN = "bench"
CROWD = 80


def at_most(work: str, value: float, limit: float, unit: str) -> Row:
    return Row(work, f"{value:.3g} {unit}", f"≤ {limit:g} {unit}", value <= limit)


def ratio(work: str, ours: float, theirs: float, unit: str, bound: str, limit: float) -> Row:
    met = ours / theirs >= limit if bound == "≥" else ours / theirs <= limit
    measured = f"{ours:,.5g} {unit} = {ours / theirs:.3f} × {theirs:,.5g} {unit}"
    return Row(work, measured, f"{bound} {limit:g} ×", met)


async def median_seconds(work: Callable[[], Awaitable[object]], times: int = 9) -> float:
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        await work()
        taken.append(time.perf_counter() - began)
    return statistics.median(taken)


@dataclass
class Started:
    pid: int
    said: dict[str, Any]  # its first line


@asynccontextmanager
async def process(*command: str | Path) -> AsyncIterator[Started]:
    child = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    assert child.stdout
    try:
        yield Started(child.pid, json.loads(await child.stdout.readline()))
    finally:
        if child.returncode is None:
            child.terminate()
        await child.wait()


def reference(*arguments: str | Path) -> tuple[str | Path, ...]:
    return sys.executable, Path(__file__).with_name("references.py"), *arguments


class Subject(NamedTuple):
    """The peer under test, in a process of its own."""

    pid: int
    api: str
    session: aiohttp.ClientSession

    async def call(self, verb: str, path: str, **options: Any) -> bytes:
        async with self.session.request(verb, f"http://{self.api}{path}", **options) as response:
            return await response.read()

    async def status(self) -> dict[str, Any]:
        return dict(json.loads(await self.call("GET", "/v1/status")))


@asynccontextmanager
async def subject(folder: Path, *flags: str) -> AsyncIterator[Subject]:
    command = SWARMIX, "run", "--json", "--dir", str(folder), "--listen", ANY, "--api", ANY, *flags
    async with process("env", f"SWARMIX_API_TOKEN={TOKEN}", *command) as started:
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with aiohttp.ClientSession(headers=headers, raise_for_status=True) as session:
            yield Subject(started.pid, started.said["api"], session)


@asynccontextmanager
async def crowd(data: Dataset, folder: Path) -> AsyncIterator[Api]:
    """Users 1 to 80 as settled peers in this process, which from then on only answer.

    User 0 is left a settled peer in `folder`/subject, for `subject` to start again.
    """
    async with AsyncExitStack() as stack:
        members: list[Api] = []
        for user in range(1, CROWD + 1):
            invites = ((await members[user // 2 - 1].invite()).invite,) if members else ()
            options = Options(listen=ANY, api=ANY, interval=3600, buddies=invites)
            members.append(await stack.enter_async_context(serve(folder / str(user), options)))
            await members[-1].patch_ratings(RatingsPatch(dict(data.ratings(user))))
        await members[0].publish(content_of(data).encode())
        invite = (await members[0].invite()).invite
        async with subject(folder / "subject", "--buddy", invite, "--interval", "0.02") as peer:
            await peer.call("PATCH", "/v1/ratings", json={"ratings": data.ratings(0)})
            for _ in range(60):
                for member in members:
                    await member.gossiper.spread(1, seconds=5)
        yield members[0]
