"""Addresses, and the rule for which of them a peer may dial on another's word."""

import ipaddress
import re
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from peer.errors import InputError

LOCAL = 0  # the host number of this machine, which no quota limits

_HOST = r"(?:\[(?P<ip>[0-9A-Fa-f:.]{2,45})\]|(?P<name>[A-Za-z0-9_.-]{1,253}))"
_PORT = r":(?P<port>[0-9]{1,5})"
_PATH = r"(?P<path>(?:/[A-Za-z0-9_~-][A-Za-z0-9_.~-]*)*/?)"
_PLAIN = re.compile(_HOST + _PORT)
_HTTPS = re.compile(f"https://{_HOST}(?:{_PORT})?{_PATH}")
_HTTPS_PORT = 443
_MAX_LENGTH = 259  # of the longest name with a port
# Cloud metadata services that lie outside the link-local ranges.
_METADATA = frozenset(map(ipaddress.ip_address, ["fd00:ec2::254", "100.100.100.200"]))

Ip = ipaddress.IPv4Address | ipaddress.IPv6Address


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str) -> Address:
        """HOST:PORT, or https://HOST[:PORT][/PATH]."""
        if match := len(text) <= _MAX_LENGTH and (_PLAIN.fullmatch(text) or _HTTPS.fullmatch(text)):
            host, port = match["ip"] or match["name"], int(match["port"] or _HTTPS_PORT)
            if port <= 65535 and (match["name"] or as_ip(host)):
                if match.re is _PLAIN:
                    return cls(host, port)
                return HttpsAddress(host, port, match["path"] or "/")
        raise InputError(
            f"{text!r} is not HOST:PORT, such as 192.0.2.7:7470 or [::1]:7470, nor https://HOST."
        )


class HttpsAddress(Address):
    """Where a reverse proxy or a tunnel stands in front of a peer."""

    path: str

    def __new__(cls, host: str, port: int, path: str) -> HttpsAddress:
        address = super().__new__(cls, host, port)
        address.path = path
        return address

    @property
    def authority(self) -> str:
        return super().__str__().removesuffix(f":{_HTTPS_PORT}")

    def __str__(self) -> str:
        return f"https://{self.authority}{'' if self.path == '/' else self.path}"


@lru_cache(256)
def as_ip(host: str) -> Ip | None:
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(ip, "ipv4_mapped", None) or ip


def is_loopback(host: str) -> bool:
    ip = as_ip(host)
    return ip.is_loopback if ip else host.lower() == "localhost"


def is_local(address: str) -> bool:
    return is_loopback(Address.parse(address).host)


def is_wildcard(host: str) -> bool:
    ip = as_ip(host)
    return bool(ip and ip.is_unspecified)


def may_reach(host: str, *, local: bool) -> bool:
    """Whether a host may be dialled. Loopback needs the word of someone on this machine.

    A name passes here, and is put to the same test once it is resolved.
    """
    if is_loopback(host):
        return local
    ip = as_ip(host)
    return ip is None or not (
        ip.is_link_local
        or ip.is_multicast
        or ip.is_unspecified
        or ip.is_reserved
        or ip in _METADATA
    )


@lru_cache(1024)
def may_dial(address: str, *, local: bool) -> bool:
    try:
        host, port = Address.parse(address)
    except InputError:
        return False
    return port != 0 and may_reach(host, local=local)


def host_number(observed: str) -> int:
    """What quotas count by: one number for an IPv4 address, or for a whole IPv6 /64."""
    ip = as_ip(observed)
    if ip and ip.is_loopback:
        return LOCAL
    network = ip.packed[:8] if ip else observed.encode()
    return int.from_bytes(blake2b(network, digest_size=4).digest()) or 1
