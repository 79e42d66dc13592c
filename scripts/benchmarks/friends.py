"""Ten friends who imported their exports, with no edition: every item goes by its title."""

import csv
import io
import json
from collections.abc import AsyncIterator
from pathlib import Path
from random import Random
from urllib.parse import quote

from benchmarks.asking import WANTED, all_asked
from benchmarks.common import ANY, Subject, median_seconds, megabytes, subject
from bootstrap.lab.verdicts import Row
from peer.items.titles import parse
from peer.service.daemon import serve
from peer.service.options import Options
from peer.service.schema import ImportQuery, Rating

FRIENDS = 9
THEIRS, OWN = 1500, 2700  # ratings
SKEW = 5  # the higher, the more titles they have in common


def _export(films: list[list[str]], count: int, rng: Random, *, imdb: bool) -> bytes:
    """As IMDb or Letterboxd would write it, with ids made of the films' numbers."""
    chosen: dict[int, None] = {}
    while len(chosen) < count:
        chosen[int(len(films) * rng.random() ** SKEW)] = None
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(
        ["Date Rated", "Title", "Year", "Const", "Your Rating", "Genres"]
        if imdb
        else ["Date", "Name", "Year", "Letterboxd URI", "Rating"]
    )
    for number, title, genres in map(films.__getitem__, chosen):
        (name, *_), year = parse(title)
        day, points = f"{rng.randint(2010, 2025)}-05-{rng.randint(10, 28)}", rng.randint(3, 10)
        if imdb:
            writer.writerow([day, name, year, f"tt{number:0>7}", points, genres.replace("|", ", ")])
        else:
            writer.writerow([day, name, year, f"https://boxd.it/a{number}", points / 2])
    return out.getvalue().encode()


async def _timed(peer: Subject, what: str, path: str) -> Row:
    seconds = await median_seconds(lambda: peer.call("GET", path), times=1)
    return Row(what, f"{1e3 * seconds:.0f} ms")


async def measure(data: Path, folder: Path) -> AsyncIterator[Row]:
    with (data / "ml-32m-titles" / "movies.csv").open(encoding="utf-8") as file:
        films = list(csv.reader(file))[1:]
    rng, home = Random(0), folder / "owner"
    rng.shuffle(films)
    async with subject(home) as peer:
        await peer.call("POST", "/v1/import", data=_export(films, OWN, rng, imdb=False))
        options = Options(listen=ANY, api=ANY, interval=3600, buddies=(await peer.invite(),))
        for number in range(FRIENDS):
            async with serve(folder / str(number), options) as friend:
                export = _export(films, THEIRS, rng, imdb=number % 2 == 1)
                await friend.import_file(ImportQuery(), export)
                await friend.gossiper.spread(2, seconds=10)
        path = "/v1/recommendations?explain=true&method=next"
        yield await _timed(peer, "The first answer of a run", path)
        yield await _timed(peer, "The first search", "/v1/search?q=the")
        async with serve(folder / "0", options) as friend:
            await friend.rate("Unheard Of (2026)", Rating(5, title="Unheard Of (2026)"))
            await friend.gossiper.spread(10, seconds=50)  # a profile waits for 8 at most
        yield await _timed(peer, "The first answer after a friend's rating", path)
        picks = json.loads(await peer.call("GET", f"/v1/recommendations?n={WANTED}"))["items"]
        for pick in picks:
            item = quote(pick["item"], safe="")
            await peer.call("PUT", f"/v1/marks/{item}", json={"state": "want"})
        async for row in all_asked(peer, home):
            yield row
        yield Row("Resident memory after all that", f"{megabytes(peer.pid):.0f} MB")
