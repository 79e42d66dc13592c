"""The API's description, made from the endpoints themselves so that it cannot drift."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from types import NoneType
from typing import Any

import msgspec

from peer.items.described import ItemId
from peer.service.schema import Problem
from peer.web.endpoint import PROBLEM, Endpoint


def describe(endpoints: Iterable[Endpoint]) -> dict[str, Any]:
    components: dict[str, Any] = {}

    def schema(kind: Any) -> dict[str, Any]:
        if kind is bytes:
            return {"type": "string", "format": "binary"}
        (made,), named = msgspec.json.schema_components(
            [kind], ref_template="#/components/schemas/{name}"
        )
        components.update(named)
        return made

    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        types = endpoint.types
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": schema(ItemId)}
            for name in re.findall(r"{(\w+)}", endpoint.path)
        ]
        if "query" in types:
            schema(types["query"])
            query = components.pop(types["query"].__name__)
            parameters += [
                {
                    "name": name,
                    "in": "query",
                    "required": name in query["required"],
                    "schema": shape,
                }
                for name, shape in query["properties"].items()
            ]
        problem = {"description": "A problem", "content": {PROBLEM: {"schema": schema(Problem)}}}
        responses: dict[str, Any] = {"default": problem}
        if types["return"] is NoneType:
            responses["204"] = {"description": "Done"}
        else:
            content = {endpoint.media_type.partition(";")[0]: {"schema": schema(types["return"])}}
            responses["200"] = {"description": "The answer", "content": content}
        operation = {
            "summary": endpoint.method.__doc__,
            "parameters": parameters,
            "responses": responses,
        }
        if kind := types.get("body"):
            media = "application/octet-stream" if kind is bytes else "application/json"
            operation["requestBody"] = {
                "required": True,
                "content": {media: {"schema": schema(kind)}},
            }
        if endpoint.public:
            operation["security"] = []
        paths.setdefault(endpoint.path, {})[endpoint.verb.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Swarmix", "version": version("swarmix")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
