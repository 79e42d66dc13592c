"""Finds the running peer and talks to it. The standard library's client starts the fastest."""

import http.client
import json
import os
import shlex
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from peer.cli.options import Command, api_option, dir_option
from peer.errors import InputError
from peer.store.home import Home

TIMEOUT = 300


class Client:
    def __init__(self, folder: Path | None = None, api: str | None = None) -> None:
        self.home = Home(folder)
        running = self.home.running()
        if running and (api is None or _is_any(api)):
            self.api, self.token = running
        elif running and api and (folder or api == running.api):
            self.api, self.token = api, running.token
        elif api:
            self.api, self.token = api, ""  # this folder's token is not for another peer's eyes
        else:
            raise InputError(
                f"No peer is running in {self.home.folder}."
                f" Start one with `swarmix run{dir_flag(self.home)}`, or name its --dir."
            )
        self.token = os.environ.get("SWARMIX_API_TOKEN") or self.token

    def send(self, verb: str, path: str, body: object = None, **query: object) -> bytes:
        given = {name: value for name, value in query.items() if value not in (None, False)}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        try:
            connection = http.client.HTTPConnection(self.api, timeout=TIMEOUT)
            connection.request(verb, f"{path}?{urlencode(given)}".rstrip("?"), data, headers)
            response = connection.getresponse()
            answer = response.read()
            connection.close()
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise InputError(
                f"No peer answers at {self.api} ({error}). Start one with `swarmix run`."
            ) from error
        if response.status == 401:
            raise InputError(
                f"The peer at {self.api} needs its token. Give its --dir, or set SWARMIX_API_TOKEN."
            )
        if response.status >= 300:
            ours = response.getheader("Content-Type") == "application/problem+json"
            other = f"{self.api} is not a peer's API (HTTP {response.status})."
            raise InputError(json.loads(answer)["detail"] if ours else other)
        return answer

    def call(self, verb: str, path: str, body: object = None, **query: object) -> Any:
        try:
            return json.loads(self.send(verb, path, body, **query) or b"null")
        except ValueError:
            raise InputError(f"{self.api} is not a peer's API.") from None

    def get(self, path: str, **query: object) -> Any:
        return self.call("GET", path, **query)


def _is_any(api: str) -> bool:
    """SWARMIX_API says where `run` listens too, and a wildcard or port 0 is nowhere to dial."""
    return api.endswith(":0") or api.startswith(("0.0.0.0:", "[::]:"))


def item_path(collection: str, item: str) -> str:
    return f"/v1/{collection}/{quote(item, safe='')}"


def dir_flag(home: Home) -> str:
    return "" if home.is_default else f" --dir {shlex.quote(str(home.folder))}"


def with_client(command: Callable[..., None]) -> Command:
    """Adds --dir and --api, and hands the command a Client as its first argument."""

    @dir_option
    @api_option
    @wraps(command)
    def connected(dir: Path | None, api: str | None, **others: Any) -> None:
        command(Client(dir, api), **others)

    return connected
