"""Who is calling, when a reverse proxy or a tunnel may stand between the caller and the peer."""

import ipaddress
from dataclasses import dataclass

from aiohttp import web

from peer.errors import InputError
from peer.gossip.address import LOCAL, Address, HttpsAddress, as_ip, host_number, is_loopback

UNNAMED = host_number("a caller whom the proxy did not name")

_FORWARDED_FOR = "X-Forwarded-For"
_SIGNS = _FORWARDED_FOR, "Forwarded", "X-Real-IP", "Via"

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@dataclass(frozen=True)
class Proxy:
    """A proxy on this machine is always believed: it can only name someone with fewer rights."""

    path: str | None = None  # of the advertised https address, if there is one
    network: Network | None = None  # where else it connects from

    @classmethod
    def of(cls, advertised: Address | None, network: str | None) -> Proxy:
        path = advertised.path if isinstance(advertised, HttpsAddress) else None
        try:
            return cls(path, ipaddress.ip_network(network, strict=False) if network else None)
        except ValueError:
            raise InputError(
                f"--proxy takes an IP address or a network, such as 172.17.0.0/16, not {network!r}."
            ) from None

    def is_at(self, host: str) -> bool:
        ip = as_ip(host)
        return bool(ip and (ip.is_loopback or (self.network and ip in self.network)))

    def serves(self, path: str) -> bool:
        """Some proxies strip the advertised path, and others pass it on."""
        return path in ("/", self.path)

    def host(self, request: web.BaseRequest) -> int:
        """The caller's host number, which is never LOCAL for one who may have been forwarded."""
        remote = request.remote or ""
        if not self.is_at(remote):
            return host_number(remote)
        # Each proxy appends whom it heard from. What stands before that is the caller's own word.
        for hop in reversed(",".join(request.headers.getall(_FORWARDED_FOR, ())).split(",")):
            if not self.is_at(hop := hop.strip()):
                if as_ip(hop):
                    return host_number(hop)
                break
        expected = self.path or not is_loopback(remote)
        return UNNAMED if expected or is_forwarded(request) else LOCAL


def is_forwarded(request: web.BaseRequest) -> bool:
    return any(header in request.headers for header in _SIGNS)
