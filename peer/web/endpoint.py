"""An API method as an HTTP endpoint: its signature says what is read from the request."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Any, get_args, get_type_hints

import msgspec
from aiohttp import web

from peer.errors import InputError, NotFoundError, StorageError
from peer.items.described import ItemId
from peer.service.schema import Problem

JSON = "application/json"
PROBLEM = "application/problem+json"
MAX_PUBLIC_BYTES = 1024  # of a body that comes without the token

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@dataclass
class Endpoint:
    verb: str
    path: str
    method: Callable[..., Awaitable[Any]]
    media_type: str = JSON  # of the answer, where that is bytes
    public: bool = False

    @cached_property
    def types(self) -> dict[str, Any]:
        hints = get_type_hints(self.method)
        if "query" in hints:
            hints["query"] = (*get_args(hints["query"]), hints["query"])[0]  # without "| None"
        return hints

    async def call(self, request: web.Request) -> web.Response:
        result = await self.method(**await self._arguments(request))
        if result is None:
            return web.Response(status=204)
        body = result if isinstance(result, bytes) else msgspec.json.encode(result)
        return web.Response(body=body, headers={"Content-Type": self.media_type})

    async def _arguments(self, request: web.Request) -> dict[str, Any]:
        types = self.types
        arguments: dict[str, Any] = {}
        try:
            for name, text in request.match_info.items():
                part = f"{name} id"
                arguments[name] = msgspec.convert(text, ItemId)
            part = "query"
            if "query" in types:
                arguments["query"] = msgspec.convert(_query(request), types["query"], strict=False)
            part = "body"
            if kind := types.get("body"):
                if self.public:
                    request = request.clone(client_max_size=MAX_PUBLIC_BYTES)
                if (request.content_length or 0) > request.client_max_size:
                    raise web.HTTPRequestEntityTooLarge(
                        request.client_max_size, request.content_length or 0
                    )
                data = await request.read()
                arguments["body"] = data if kind is bytes else msgspec.json.decode(data, type=kind)
        except (
            msgspec.DecodeError,
            UnicodeError,
            RecursionError,
            web.RequestPayloadError,
        ) as error:
            raise InputError(f"Bad {part}: {error}.") from None
        return arguments


def explained(error: Exception) -> web.Response:
    """The problem document for an error that is not a bug. Any other is raised again."""
    headers = {}
    if isinstance(error, web.HTTPException):
        status, detail = error.status, error.text or ""
        headers = {k: v for k, v in error.headers.items() if k in ("Allow", "WWW-Authenticate")}
    elif isinstance(error, InputError):
        status, detail = 404 if isinstance(error, NotFoundError) else 400, str(error)
    elif isinstance(error, StorageError):
        status, detail = 507, str(error)
    elif isinstance(error, ConnectionError):
        status, detail = 400, "The request was cut short."
    else:
        raise error
    body = msgspec.json.encode(Problem("about:blank", HTTPStatus(status).phrase, status, detail))
    return web.Response(status=status, body=body, content_type=PROBLEM, headers=headers)


def _query(request: web.Request) -> dict[str, str]:
    """A second value is refused, since to drop it would answer another question."""
    query: dict[str, str] = {}
    for name, value in request.query.items():
        if query.setdefault(name, value) != value:
            raise InputError(f"Bad query: give {name!r} once. Commas part the items of a list.")
    return query
