"""The home router, asked by UPnP to forward a port. Anything on the LAN may claim to be one."""

import asyncio
import ipaddress
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from async_upnp_client.client import UpnpRequester, UpnpService
from async_upnp_client.client_factory import UpnpFactory
from async_upnp_client.const import HttpRequest, HttpResponse
from async_upnp_client.exceptions import UpnpActionError
from async_upnp_client.search import async_search

from peer.errors import RouterError
from peer.gossip.address import Address, as_ip, may_reach

LEASE = 3600  # seconds after which the router forgets a peer that was killed
_PATIENCE = 5
_SEARCH_SECONDS = 2
_MAX_ROUTERS = 4
_MAX_BYTES = 256 * 1024
_PORTS_TRIED = 8
_GATEWAY = "urn:schemas-upnp-org:device:InternetGatewayDevice:1"  # later versions answer to it too
_CONNECTIONS = ":WANIPConnection:", ":WANPPPConnection:"
_TAKEN, _ONLY_FOR_EVER = 718, 725  # UPnP's error codes
_BEHIND_NAT = [
    ipaddress.ip_network(network)
    for network in (
        "10.0.0.0/8",
        "100.64.0.0/10",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.168.0.0/16",
    )
]


class Router:
    def __init__(self, connection: UpnpService, host: str) -> None:
        """`host` is the router's address on the Internet."""
        self._connection = connection
        self.host = host

    @classmethod
    async def find(cls, own_host: str) -> Router:
        """The first router on the network of `own_host` that has a public address."""
        error = RouterError("no router answered. Turn on UPnP in its settings")
        for host, location in list((await _search(own_host)).items())[:_MAX_ROUTERS]:
            try:
                return await cls._at(host, location, own_host)
            except RouterError as failure:
                error = failure
        raise error

    @classmethod
    async def _at(cls, host: str, location: str, own_host: str) -> Router:
        with _explained():
            factory = UpnpFactory(_Requester(host, own_host), non_strict=True)
            for service in (await factory.async_create_device(location)).all_services:
                if any(kind in service.service_type for kind in _CONNECTIONS):
                    answer = await service.action("GetExternalIPAddress").async_call()
                    outside = as_ip(str(answer.get("NewExternalIPAddress")))
                    if outside and any(outside in network for network in _BEHIND_NAT):
                        raise RouterError(f"the router is itself behind NAT, at {outside}")
                    if outside and may_reach(str(outside), local=False):
                        return cls(service, str(outside))
        # Some routers keep a private address to themselves.
        raise RouterError("the router has no public address: it is itself behind NAT, or offline")

    async def forward(self, inside: Address, wanted: int) -> int:
        """Have a port forwarded, or its lease renewed. If `wanted` is taken, one of the next."""
        with _explained():
            *ports, last = range(wanted, min(wanted + _PORTS_TRIED, 65536))
            for port in ports:
                try:
                    return await self._add(inside, port, LEASE)
                except UpnpActionError as error:
                    if error.error_code != _TAKEN:
                        raise
            return await self._add(inside, last, LEASE)

    async def _add(self, inside: Address, port: int, lease: int) -> int:
        try:
            await self._call(
                "AddPortMapping",
                port,
                NewInternalClient=inside.host,
                NewInternalPort=inside.port,
                NewEnabled=True,
                NewPortMappingDescription="Swarmix",
                NewLeaseDuration=lease,
            )
        except UpnpActionError as error:
            if lease and error.error_code == _ONLY_FOR_EVER:
                return await self._add(inside, port, 0)
            raise
        return port

    async def give_back(self, port: int) -> None:
        with _explained():
            await self._call("DeletePortMapping", port)

    async def _call(self, action: str, port: int, **arguments: Any) -> None:
        await self._connection.action(action).async_call(
            NewRemoteHost="", NewExternalPort=port, NewProtocol="TCP", **arguments
        )


async def _search(own_host: str) -> dict[str, str]:
    """Where each router that answers keeps its description."""
    locations: dict[str, str] = {}

    async def note(headers: Mapping[str, Any]) -> None:
        if "location" in headers and may_reach(headers["_host"], local=False):
            locations.setdefault(headers["_host"], headers["location"])

    with _explained():
        await async_search(note, _SEARCH_SECONDS, _GATEWAY, source=(own_host, 0))
    return locations


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RouterError:
        raise
    except UpnpActionError as error:
        raise RouterError(f"the router refused (UPnP error {error.error_code})") from error
    except Exception as error:  # whatever the library makes of a stranger's XML
        raise RouterError("the router does not answer as UPnP says it should") from error


class _Requester(UpnpRequester):
    """Unlike the library's own, it asks only the host that answered, and reads only so much."""

    def __init__(self, host: str, own_host: str) -> None:
        self._host = host
        self._own_host = own_host  # a router forwards only to the address that asks

    async def async_http_request(self, http_request: HttpRequest) -> HttpResponse:
        verb, url = http_request.method, http_request.url
        if urlsplit(url).hostname != self._host:
            raise RouterError(f"the device at {self._host} points to another machine")
        connector = aiohttp.TCPConnector(local_addr=(self._own_host, 0))
        async with (
            asyncio.timeout(_PATIENCE),
            aiohttp.ClientSession(connector=connector) as session,
            session.request(
                verb,
                url,
                headers=http_request.headers,
                data=http_request.body,
                allow_redirects=False,
            ) as response,
        ):
            body = b""
            async for piece in response.content.iter_any():
                if len(body := body + piece) > _MAX_BYTES:
                    raise RouterError(f"the device at {self._host} answers at too great a length")
        return HttpResponse(response.status, response.headers, body.decode(errors="replace"))
