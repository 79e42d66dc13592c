"""The cluster's page, and the documents that it draws from. None holds a token."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from bootstrap.cluster.tastes import Tastes
from bootstrap.cluster.watcher import Standing, Watcher
from peer.service.daemon import SHUTDOWN_SECONDS
from peer.web.guard import check_host
from peer.web.page import STATIC, asset

HOST = "127.0.0.1"
LINKS = 5  # of each peer's voters, the best so many are drawn
_FOLDERS = Path(__file__).parent / "static", STATIC


@asynccontextmanager
async def serve_page(
    name: str, watcher: Watcher, tastes: Tastes, buddies: list[list[int]]
) -> AsyncIterator[str]:
    """Gives the page's URL."""
    ended = asyncio.Event()

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        check_host(request, HOST)
        return await handler(request)

    async def file(request: web.Request) -> web.Response:
        return asset(request.match_info.get("name", "index.html"), *_FOLDERS)

    async def cluster(_: web.Request) -> web.Response:
        peers = [
            {"user": member.user, "name": member.name, "api": member.api}
            | {"taste": taste, "buddies": own}
            for member, taste, own in zip(
                watcher.members, [*tastes.of, None], buddies, strict=False
            )
        ]
        central = watcher.central._asdict()
        return _json({"data": name, "central": central, "tastes": tastes.titles, "peers": peers})

    async def state(_: web.Request) -> web.Response:
        points = [point._asdict() for point in watcher.points]
        peers = [s and _drawn(s, watcher.recall(n)) for n, s in enumerate(watcher.standings)]
        return _json({"points": points, "peers": peers, "central": watcher.central._asdict()})

    async def last(request: web.Request) -> web.Response:
        """Answers as the cluster stops, which is too brief a moment for polling to catch."""
        await ended.wait()
        return await state(request)

    app = web.Application(middlewares=[guarded])
    routes = {
        "/": file,
        "/static/{name}": file,
        "/cluster": cluster,
        "/state": state,
        "/last": last,
    }
    app.add_routes(web.get(path, handler) for path, handler in routes.items())
    runner = web.AppRunner(
        app, access_log=None, handler_cancellation=True, shutdown_timeout=SHUTDOWN_SECONDS
    )
    await runner.setup()
    try:
        await web.TCPSite(runner, HOST, 0).start()
        yield f"http://{HOST}:{runner.addresses[0][1]}/"
    finally:
        ended.set()
        await runner.cleanup()


def _drawn(standing: Standing, recall: float) -> dict[str, object]:
    links = [other for other, similarity in standing.voters[:LINKS] if similarity > 0]
    return {"ratings": standing.ratings, "recall": round(recall, 2), "links": links}


def _json(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")
