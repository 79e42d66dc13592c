"""Serves a page's few files under a policy that lets nothing else run or load."""

import mimetypes
from pathlib import Path

from aiohttp import web

STATIC = Path(__file__).parent / "static"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " manifest-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none';"
        " frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def asset(name: str, *folders: Path, status: int = 200) -> web.Response:
    """The file of that name in the first folder that has one."""
    for path in (path for folder in folders for path in folder.iterdir() if path.name == name):
        kind = mimetypes.types_map[path.suffix]
        return web.Response(
            status=status,
            body=path.read_bytes(),
            content_type=kind,
            charset=None if kind == "image/png" else "utf-8",
            headers=_HEADERS,
        )
    raise web.HTTPNotFound(text="There is no such file.")
