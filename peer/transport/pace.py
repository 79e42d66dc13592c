"""How long a transfer may take. Bytes buy time, so a slow link finishes and a drip does not."""

import asyncio
import socket
import sys
import time
from contextlib import suppress

SLOWEST = 4000  # bytes a second: half of a link of 64 kbit/s, so that two transfers can share one
MAX_SILENCE = 30.0  # seconds
PIECE = 32 * 1024
_TCP_NOTSENT_LOWAT = 0x201 if sys.platform == "darwin" else 25  # conda's Python does not name it


class Pace:
    def __init__(self, seconds: float) -> None:
        """`seconds` is the time that the transfer has before it has moved anything."""
        self._due = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return self._due - time.monotonic()

    def received(self, size: int) -> None:
        """A fast start cannot be saved up for a long silence."""
        self._due = min(self._due + size / SLOWEST, time.monotonic() + MAX_SILENCE)

    def sent(self, size: int) -> None:
        """This time is saved up: the bytes may wait in buffers all along the way, unseen."""
        self._due += size / SLOWEST


def send_sparingly(transport: asyncio.BaseTransport) -> None:
    """Else the kernel takes megabytes for a partner that reads nothing, and they count as sent."""
    if not transport.is_closing():
        with suppress(OSError):  # the other side has just gone
            sock = transport.get_extra_info("socket")
            sock.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, PIECE)
