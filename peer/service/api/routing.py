"""Marks a method of the API as the answer to an HTTP request."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Route(NamedTuple):
    verb: str
    path: str
    media_type: str  # of the answer
    name: str  # of the method


ROUTES: list[Route] = []


def route[Method: Callable[..., Any]](
    verb: str, path: str, media_type: str = "application/json"
) -> Callable[[Method], Method]:
    """The method's `query`, its `body` and the path's `{part}` are parameters of those names."""

    def register(method: Method) -> Method:
        ROUTES.append(Route(verb, path, media_type, method.__name__))
        return method

    return register
