"""Days, as `YYYY-MM-DD`. A mark never holds the time of day."""

from datetime import date
from typing import Annotated

from msgspec import Meta

from peer.errors import InputError

Day = Annotated[str, Meta(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$(?!\n)")]

_EPOCH = date(1970, 1, 1).toordinal()


def day_at(time: float) -> str:
    """In the owner's time zone."""
    return date.fromtimestamp(time).isoformat()


def number(day: str | None) -> int:
    """Days since 1970, as a profile counts them: 0 is unknown."""
    return max(date.fromisoformat(day).toordinal() - _EPOCH, 0) if day else 0


def named(number: int) -> str | None:
    """The reverse of `number`."""
    return date.fromordinal(_EPOCH + number).isoformat() if number else None


def checked(day: str, today: str) -> str:
    """A day that the owner gave. One that is yet to come counts as today."""
    try:
        return min(date.fromisoformat(day).isoformat(), today)
    except ValueError:
        raise InputError(f"{day[:40]!r} is not a day. Write it as 2024-01-31.") from None
