"""The feeds that the owner follows."""

from msgspec import Struct

from peer.imports.report import Report
from peer.service.schema.common import Body


class Follow(Body):
    url: str  # of a Letterboxd member's profile, or of its feed
    private: bool | None = None  # if left out, a new feed's ratings are shared


class FeedQuery(Body):
    url: str


class Followed(Struct):
    url: str
    private: bool
    last_read: float | None  # in Unix seconds
    next_read: float
    problem: str | None  # why the last try failed


class Feeds(Struct):
    feeds: list[Followed]


class Following(Struct):
    feed: Followed
    report: Report | None  # None if the feed has not changed, or could not be read
