"""Time, memory and the event loop's longest stall, at the usual sizes and at ten times each."""

import asyncio
import json
import secrets
import sys
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import uvloop

from benchmarks.common import ANY, at_most, process, ratio
from bootstrap.data.dataset import Dataset
from bootstrap.data.load import load
from bootstrap.lab.verdicts import Row
from bootstrap.publishing import content_of
from peer.gossip import wire
from peer.gossip.address import LOCAL
from peer.gossip.record import PROFILE, Head, sign
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.items.naming import describe
from peer.members.identity import Identity, fingerprint
from peer.members.invite import Invite
from peer.profile import Profile
from peer.recommend.methods import METHODS
from peer.service import schema
from peer.service.daemon import serve
from peer.service.options import Options
from peer.service.process import favour_the_loop

USUAL = {"profiles": 500, "catalog": 10_000, "cache": 80}
TITLED = 4  # every fourth film that people rate is outside the catalog


def _ratings(rng: np.random.Generator, size: int, catalog: int) -> dict[str, float]:
    popularity = 1 / np.arange(20, catalog + 20)
    items = rng.choice(catalog, size, replace=False, p=popularity / popularity.sum()) + 1
    return dict(
        zip(map(str, items.tolist()), (rng.integers(1, 11, size) / 2).tolist(), strict=True)
    )


def _film(number: int) -> Described:
    return Described(str(number), f"Film {number} ({1920 + number % 100})")


def _viewer(rng: np.random.Generator, size: int, catalog: int) -> Profile:
    """Half of them come from a site that gives IMDb ids, and the others have only titles."""
    ratings, described, has_ids = {}, [], rng.random() < 0.5
    for item, value in _ratings(rng, size, catalog).items():
        if int(item) % TITLED == 0:
            number = catalog + int(item)
            described.append(describe(_film(number).title, [f"imdb:tt{number:07}"] * has_ids))
            item = described[-1].item
        ratings[item] = value
    return Profile.of(ratings, described)


def _bringing(bodies: list[bytes], invite: Invite) -> wire.Message:
    """A message with these profiles, each by a new author."""
    topic, parcels = PROFILE + FILMS, []
    for body in bodies:
        author = Identity(secrets.token_bytes(32))
        head = Head(author.key, topic, 2, 0, 0, fingerprint(body))
        admitted = invite.admission_of(author.key)
        record = sign(author, invite.swarm, head, body, admitted)
        parcels.append(wire.Parcel(record.head, body, admission=admitted))
    return wire.Message(author.key, sections=[wire.Section(topic, parcels=parcels)])


async def scenario(folder: Path, profiles: int, catalog: int, cache: int) -> dict[str, float]:
    """A founder publishes and rates; a friend fetches it all; the founder asks in every way."""
    rng, stalls = np.random.default_rng(7), [0.0]
    crowd = [_viewer(rng, profiles, catalog).encoded for _ in range(cache)]
    own = _viewer(rng, profiles, catalog)
    titled = {known.item: known.title for known in own.named.values()}
    rows = (f"{item},{titled.get(item, '')},{value}\n" for item, value in own.ratings().items())
    table = f"item,title,rating\n{''.join(rows)}".encode()
    edition = (folder / f"edition-{catalog}").read_bytes()

    async def watch() -> None:
        while True:
            before = time.perf_counter()
            await asyncio.sleep(0.001)
            stalls.append(time.perf_counter() - before)

    favour_the_loop()  # as `swarmix run` does
    options = Options(listen=ANY, api=ANY, cache=cache, interval=0.02)
    memory, began = psutil.Process().memory_info().rss, time.process_time()
    name = f"{profiles}-{catalog}-{cache}"
    async with serve(folder / name, options) as api:
        joining = Options(buddies=((await api.invite()).invite,), interval=3600).over(options)
        async with serve(folder / f"{name}-friend", joining) as friend:
            watcher = asyncio.create_task(watch())
            await api.publish(edition)
            await api.import_file(schema.ImportQuery(), table)
            for at in range(0, cache, 3):
                api.peer.node.answer(
                    _bringing(crowd[at : at + 3], Invite.decode(joining.buddies[0])),
                    LOCAL,
                    time.time(),
                )
                api.peer.react()
                await asyncio.sleep(0.002)
            while not friend.peer.editions.versions or len(friend.peer.node.cache()) < cache:
                await asyncio.sleep(0.01)
            for change in range(10):
                await api.rate("1", schema.Rating(1 + change % 2))
                for method in METHODS:
                    await api.recommendations(schema.RecommendationQuery(method=method))
                await api.prediction("2")
                await api.search(schema.SearchQuery("film 12"))
            await api.export()
            watcher.cancel()
            grown = psutil.Process().memory_info().rss - memory
            return {"s": time.process_time() - began, "MB": grown / 1e6, "stall": max(stalls)}


def reading(path: str) -> dict[str, float]:
    memory, began = psutil.Process().memory_info, time.perf_counter()
    sizes = [memory().rss]
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(load, path)
        while wait([loading], timeout=0.01).not_done:
            sizes.append(memory().rss)
        loading.result()
    return {"s": time.perf_counter() - began, "MB": (max(sizes) - sizes[0]) / 1e6}


async def _apart(*arguments: Any) -> dict[str, float]:
    command = sys.executable, "-m", "benchmarks.scaling", *map(str, arguments)
    async with process("env", "OPENBLAS_NUM_THREADS=1", *command) as started:
        return started.said


async def measure(data: Path, folder: Path) -> AsyncIterator[Row]:
    rng = np.random.default_rng(8)
    for size in (USUAL["catalog"], 10 * USUAL["catalog"]):
        titles = list(map(_film, range(1, size + 1)))
        ratings = {str(user): _ratings(rng, size // 60, size) for user in range(600)}
        content = content_of(Dataset.from_ratings("generated", ratings, titles))
        (folder / f"edition-{size}").write_bytes(content.encode())
    usual = await _apart(folder, *USUAL.values())
    for name, size in USUAL.items():
        large = await _apart(folder, *(USUAL | {name: 10 * size}).values())
        for unit in ("s", "MB"):
            yield ratio(f"{name} at {10 * size:,}", large[unit], usual[unit], unit, "≤", 12)
        yield at_most(f"{name} at {10 * size:,}, longest stall", large["stall"] * 1e3, 50, "ms")

    lines = (data / "ml-1m" / "ratings.dat").read_text().splitlines()
    with (folder / "tenfold.dat").open("w") as file:
        for copy in range(1, 11):
            file.write("".join(f"{copy}000{line}\n" for line in lines))
    usual, large = await _apart(data / "ml-1m"), await _apart(folder / "tenfold.dat")
    yield at_most("Reading MovieLens 1M", usual["s"], 1, "s")
    for unit in ("s", "MB"):
        yield ratio("A data set of 10 million rows", large[unit], usual[unit], unit, "≤", 12)


if __name__ == "__main__":
    place, *sizes = sys.argv[1:]
    result = uvloop.run(scenario(Path(place), *map(int, sizes))) if sizes else reading(place)
    print(json.dumps(result), flush=True)
