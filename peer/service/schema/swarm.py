"""The peer and its swarm."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from peer.service.schema.common import Body, Titled


class SharedItem(Titled):
    value: float
    aliases: list[str]


class Shared(Struct):
    """The owner's entry, decoded from the very bytes that others receive."""

    id: str
    address: str | None
    timestamp: float
    items: list[SharedItem]


class Community(Struct):
    index: int
    size: int


class Status(Struct):
    id: str
    address: str
    cycle: int
    ratings: int
    cache: int
    bytes_sent: int
    bytes_received: int
    state: Literal["alone", "joining", "connected", "cut-off"]
    summary: str  # the state and any trouble, in plain words
    problem: str | None
    voters: int
    shared: int
    unsettled: int
    behind_nat: bool
    protocol: str
    founder: bool
    edition: int
    catalog: int
    community: Community | None


class Invite(Struct):
    invite: str
    addresses: list[str]
    warning: str | None


class Buddies(Body):
    buddies: Annotated[list[Annotated[str, Meta(max_length=260)]], Meta(max_length=32)]


class Published(Struct):
    edition: int
    catalog: int
    bytes: int


class Left(Struct):
    left: bool
    told: int  # how many peers took the withdrawal
