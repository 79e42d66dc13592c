"""msgpack as peers speak it: structures are arrays, to which a later version may add fields."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from peer.errors import RefusedError

Count = Annotated[int, Meta(ge=0, lt=2**32)]
Stamp = Annotated[int, Meta(ge=0, lt=2**62)]
Key = Annotated[bytes, Meta(min_length=32, max_length=32)]


class Shape(msgspec.Struct, array_like=True, gc=False):
    """Trailing fields that are missing take their defaults, and unknown ones are skipped."""


encode: Callable[[object], bytes] = msgspec.msgpack.Encoder().encode

_decoder: Callable[[Any], msgspec.msgpack.Decoder[Any]] = cache(msgspec.msgpack.Decoder)


def decode[T](data: bytes | memoryview, kind: type[T]) -> T:
    """Decoding straight into types stops at the first surprise, before it can cost memory."""
    try:
        value: T = _decoder(kind).decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RefusedError("malformed") from error
    return value
