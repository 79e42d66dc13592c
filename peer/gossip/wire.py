"""The messages that peers exchange, as msgpack arrays. docs/wire.md is their specification."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar

import msgpack
import msgspec
from msgspec import Meta

from peer import limits
from peer.errors import RefusedError

T = TypeVar("T")

SENDER_BYTES = 8
PIECE_BYTES = 256 * 1024
MAX_PARCELS = limits.MAX_CACHE + 64
MAX_CONTACTS = 20
MAX_ROUTE = 8
MAX_BUSY = 16
BUSY_BYTES = 2

Count = Annotated[int, Meta(ge=0, lt=2**32)]
Stamp = Annotated[int, Meta(ge=0, lt=2**62)]
Load = Annotated[int, Meta(ge=0, le=127)]
AddressText = Annotated[str, Meta(max_length=260, pattern=r"^[\w.:\[\]-]*\Z")]


class Parcel(NamedTuple):
    """A cache entry in transit. Only the heartbeat and the profile are the owner's word."""

    heartbeat: Annotated[bytes, Meta(max_length=512)]
    profile: Annotated[bytes, Meta(max_length=limits.MAX_PROFILE_BYTES)] | None
    age: Count
    # The hosts that it came through before the sender's, the owner's first.
    route: Annotated[tuple[Count, ...], Meta(max_length=MAX_ROUTE)]
    load: Load


class Want(NamedTuple):
    """What the sender holds, and the similarity that an entry must beat to get in."""

    salt: Count
    digest: Annotated[bytes, Meta(max_length=4 * (limits.MAX_CACHE + 1))]
    bar: Annotated[float, Meta(ge=-1e300, le=1e300)] | None
    measure: Annotated[int, Meta(ge=0, lt=2**16)]


EVERYTHING = Want(0, b"", None, 0)


class Contact(NamedTuple):
    address: AddressText
    age: Count


class Busy(NamedTuple):
    """The load of an overloaded peer that both sides hold."""

    owner: Annotated[bytes, Meta(max_length=BUSY_BYTES)]  # the start of its id
    load: Load


class Holding(NamedTuple):
    """The edition that the sender has whole, and how far it is with a newer one."""

    number: Stamp
    fetching: Stamp
    pieces: Count


class Piece(NamedTuple):
    manifest: Annotated[bytes, Meta(max_length=8192)]
    place: Count
    data: Annotated[bytes, Meta(max_length=PIECE_BYTES)]


class Message(NamedTuple):
    sender: Annotated[bytes, Meta(min_length=SENDER_BYTES, max_length=SENDER_BYTES)]
    load: Load = 0
    want: Want | None = None
    # In an answer, None means: I cannot choose for you until I have your profile.
    parcels: Annotated[Sequence[Parcel], Meta(max_length=MAX_PARCELS)] | None = ()
    contacts: Annotated[Sequence[Contact], Meta(max_length=MAX_CONTACTS)] = ()
    holding: Holding | None = None
    piece: Piece | None = None
    busy: Annotated[Sequence[Busy], Meta(max_length=MAX_BUSY)] = ()


def encode(value: object) -> bytes:
    packed: bytes = msgpack.packb(value)
    return packed


_decoder: Callable[[Any], msgspec.msgpack.Decoder[Any]] = cache(msgspec.msgpack.Decoder)


def decode(data: bytes | memoryview, kind: type[T]) -> T:
    """Decoding straight into types stops at the first surprise, before it can cost memory."""
    try:
        value: T = _decoder(kind).decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise RefusedError("malformed") from error
    return value
