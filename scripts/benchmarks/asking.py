"""Every question, page and command of advice, with ml-32m's catalog and 60 friends."""

import asyncio
import csv
import itertools
import json
import statistics
import time
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from urllib.parse import quote

from benchmarks.catalog import meet_friends
from benchmarks.common import SWARMIX, Subject, at_most, median_seconds, output, subject
from benchmarks.movielens import generate
from bootstrap.lab.verdicts import Row
from peer.recommend.methods import METHODS

USERS = 20_000  # behind the edition, unless the data has a folder ml-32m
HEAVY = 20_000  # ratings
WANTED = 50
AFTER_A_RATING = 20  # ms


async def _pick(peer: Subject) -> str:
    answer = json.loads(await peer.call("GET", "/v1/recommendations?method=next"))
    return str(answer["items"][0]["item"])


async def _after_ratings(peer: Subject, path: str) -> list[float]:
    """In ms: the answer that follows the rating of a pick, several times."""
    taken = []
    for value in 1, 2, 3, 4, 5:
        item = quote(await _pick(peer), safe="")
        await peer.call("PUT", f"/v1/ratings/{item}", json={"value": value})
        began = time.perf_counter()
        await peer.call("GET", path)
        taken.append(1e3 * (time.perf_counter() - began))
    return taken


async def _questions(peer: Subject, ann: str, bob: str, item: str) -> AsyncIterator[Row]:
    """Each as the page asks it, with reasons and likely stars."""
    for name, query in {
        "no filter": "",
        "a genre and years": "genre=western&since=2010",
        "like": f"like={item}",
        "with one friend": f"with={ann}",
        "with two": f"with={ann},{bob}",
        "the watchlist": "watchlist=only",
    }.items():
        paths = [f"/v1/recommendations?explain=true&method={method}&{query}" for method in METHODS]
        taken = [await _after_ratings(peer, path) for path in paths]
        slowest = max(map(statistics.median, taken))
        row = at_most(f"after a rating, {name}, the slowest method", slowest, AFTER_A_RATING, "ms")
        yield row._replace(measured=f"{row.measured}; at worst {max(map(max, taken)):.0f}")


async def _pages(peer: Subject, ann: str, item: str, folder: Path) -> AsyncIterator[Row]:
    lists = "domains", "genres", "activity", "starters", "search?q=the", "search?q=godfathr"
    for name in *lists, f"items/{item}", f"members/{ann}":
        first = statistics.median(await _after_ratings(peer, f"/v1/{name}"))
        again = 1e3 * await median_seconds(partial(peer.call, "GET", f"/v1/{name}"))
        shown = name.replace(ann, "ID")
        yield Row(f"GET /v1/{shown}", f"{first:.1f} ms after a rating, then {again:.1f}")
    for command in (
        ("recommend", "--like", item),
        ("recommend", "--with", ann),
        ("recommend", "--watchlist", "only"),
        ("show", item),
        ("members", ann),
        ("ratings", "--sort", "stars"),
        ("activity",),
        ("starters",),
        ("genres",),
    ):
        taken = await median_seconds(partial(output, SWARMIX, *command, "--dir", folder), 3)
        yield Row(f"swarmix {' '.join(command).replace(ann, 'WHO')}", f"{taken:.2f} s")


async def all_asked(peer: Subject, folder: Path) -> AsyncIterator[Row]:
    ann, bob, *_ = (
        n["id"] for n in json.loads(await peer.call("GET", "/v1/neighbors"))["neighbors"]
    )
    item, rated = await _pick(peer), (await peer.status())["ratings"]
    for rows in _questions(peer, ann, bob, item), _pages(peer, ann, item, folder):
        async for row in rows:
            yield row._replace(what=f"{rated:,} ratings: {row.what}")


async def measure(data: Path, folder: Path) -> AsyncIterator[Row]:
    source, home = data / "ml-32m", folder / "owner"
    if not source.exists():
        await asyncio.to_thread(generate, data, source := folder / "ml-32m", USERS)
    with (source / "movies.csv").open(encoding="utf-8") as file:
        items = [row[0] for row in csv.reader(file)][1:]
    async with subject(home) as peer:
        await meet_friends(peer, source, folder)
        await output(SWARMIX, "publish", "--data", source, "--dir", home, "--yes")
        for item in items[3::4][:WANTED]:
            await peer.call("PUT", f"/v1/marks/{item}", json={"state": "want"})
        heavy = dict(zip(items[::4][:HEAVY], itertools.cycle((2, 3, 4, 4.5, 5))))
        for more in {}, heavy:
            await peer.call("PATCH", "/v1/ratings", json={"ratings": more})
            async for row in all_asked(peer, home):
                yield row
