"""The shapes by which a phone is paired."""

from typing import Annotated

from msgspec import Meta, Struct

from peer.service.schema.common import Body


class NewDevice(Body):
    name: Annotated[str, Meta(min_length=1, max_length=60)] = "phone"


class Pairing(Struct):
    url: str


class Device(Struct):
    id: str
    name: str
    paired: int  # Unix time, as is the next
    last_used: int


class DeviceList(Struct):
    devices: list[Device]
