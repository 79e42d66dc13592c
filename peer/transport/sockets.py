"""Binding the two listeners, and finding the address to tell others."""

import socket
from collections.abc import Iterable
from contextlib import suppress

from peer.errors import InputError
from peer.gossip.address import Address, HttpsAddress, as_ip, is_wildcard, may_reach

# Documentation addresses, which the default route covers. Nothing is ever sent to them.
_FAR_AWAY = ("192.0.2.1", "2001:db8::1")


def bind(address: Address, option: str, last_port: int = 0) -> socket.socket:
    """Port 0 takes any, but the last one if it is free: others still know that."""
    if isinstance(address, HttpsAddress):
        raise InputError(f"{option} takes HOST:PORT. A proxy in front of the peer speaks HTTPS.")
    if not address.port and last_port:
        with suppress(InputError):
            return bind(address._replace(port=last_port), option)
    try:
        # IPv4, unless the host has only IPv6.
        family = min(info[0] for info in socket.getaddrinfo(*address, type=socket.SOCK_STREAM))
        both = family == socket.AF_INET6 and is_wildcard(address.host)
        return socket.create_server(address, family=family, dualstack_ipv6=both)
    except (OSError, ValueError) as error:
        why = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(f"Cannot listen on {address}: {why}. Choose another {option}.") from error


def reachable(bound: Address, buddies: Iterable[str]) -> Address:
    """The bound address or, for a wildcard, this machine's on the way to its buddies."""
    if not is_wildcard(bound.host):
        return bound

    def usable(host: str) -> bool:
        served = ":" in bound.host or ":" not in host
        return served and as_ip(host) is not None and may_reach(host, local=False)

    for target in filter(usable, (*(Address.parse(buddy).host for buddy in buddies), *_FAR_AWAY)):
        family = socket.AF_INET6 if ":" in target else socket.AF_INET
        with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect((target, 9))  # for UDP this only consults the routing table
            if usable(host := probe.getsockname()[0]):
                return Address(host, bound.port)

    import psutil  # only a machine with no route needs it

    hosts = [known.address for card in psutil.net_if_addrs().values() for known in card]
    return Address(next(filter(usable, hosts), "127.0.0.1"), bound.port)


def local(bound: Address) -> Address:
    """Where a program on this machine reaches a listener."""
    loopback = "::1" if ":" in bound.host else "127.0.0.1"
    return bound._replace(host=loopback) if is_wildcard(bound.host) else bound
