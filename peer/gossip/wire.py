"""The messages that peers exchange. docs/wire.md is their specification."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from peer import limits
from peer.codec import Count, Key, Shape, Stamp
from peer.items.domains import Domain
from peer.members import admission

VERSION = 2
SHORT_ID = 8  # bytes of an id that name an author in a notice
TINY_ID = 3  # the same in hearsay, where a mistake costs little
TAG_BYTES = 3
PIECE_BYTES = 256 * 1024
MAX_PARCELS = limits.MAX_CACHE + 64  # in a whole message
MAX_SECTIONS = 64
MAX_CONTACTS = 20
MAX_ROUTE = 8
MAX_HEARSAY = 16
MAX_LOAD = 127
MAX_PARTS = 1024
MAX_DECREES = 2048

Load = Annotated[int, Meta(ge=0, le=MAX_LOAD)]
AddressText = Annotated[str, Meta(max_length=260, pattern=r"^[\w.:/~\[\]-]*\Z")]
Topic = Annotated[str, Meta(max_length=64)]
Body = Annotated[bytes, Meta(max_length=limits.MAX_PROFILE_BYTES)]
Bar = Annotated[float, Meta(ge=-1e300, le=1e300)]
Admission = Annotated[bytes, Meta(max_length=admission.MAX_BYTES)]
TinyId = Annotated[bytes, Meta(max_length=TINY_ID)]


class Delta(Shape):
    """A body made from an earlier one. Each part is new bytes, or (start, length) in the base."""

    base: Stamp  # the earlier body's `edited`
    parts: Annotated[list[bytes | tuple[Count, Count]], Meta(max_length=MAX_PARTS)]


class Parcel(Shape):
    """A record in transit. With neither body nor delta, the receiver has the body already."""

    head: Annotated[bytes, Meta(max_length=4096)]
    body: Body | None = None
    age: Count = 0
    # The hosts that it came through before the sender's, the author's first.
    route: Annotated[tuple[Count, ...], Meta(max_length=MAX_ROUTE)] = ()
    load: Load = 0
    delta: Delta | None = None
    admission: Admission = b""  # the author's. It goes with a whole body, and with a withdrawal


Decrees = Annotated[Sequence[Parcel], Meta(max_length=MAX_DECREES)]


class Notice(Shape):
    """Which version of a record the sender has. It is unsigned, and tells nothing of the body."""

    author: Annotated[bytes, Meta(max_length=SHORT_ID)]
    version: Stamp = 0
    unchanged: Stamp = 0  # as in a head
    running: Stamp = 0

    @property
    def edited(self) -> int:
        return self.version - self.unchanged

    @property
    def run(self) -> int:
        return self.version - self.running

    @property
    def rank(self) -> tuple[int, int]:
        """As a record's."""
        return self.edited, self.version


class Want(Shape):
    """What the sender's cache holds, and what an entry must score to get in."""

    digest: Annotated[bytes, Meta(max_length=TAG_BYTES * limits.MAX_CACHE)] | None = b""
    bars: Annotated[tuple[Bar, ...], Meta(max_length=8)] = ()  # none while any entry would do
    measure: Annotated[int, Meta(ge=0, lt=2**16)] = 0
    day: Annotated[int, Meta(ge=0, lt=2**16)] | None = None  # asks for timely entries too


EVERYTHING = Want(None)


class Section(Shape):
    """All that a message says about one topic."""

    topic: Topic
    mine: Stamp = 0  # the version of the sender's own record, if it has one
    yours: Notice | None = None  # what it has of the addressee's
    want: Want | None = None
    parcels: Annotated[Sequence[Parcel], Meta(max_length=MAX_PARCELS)] = ()
    notices: Annotated[Sequence[Notice], Meta(max_length=MAX_PARCELS)] = ()


class Contact(Shape):
    address: AddressText
    age: Count


class Heard(Shape):
    """How long ago a member was last known to be running."""

    member: TinyId
    age: Count


class Holding(Shape):
    """The edition that the sender has whole, and how far it is with a newer one."""

    domain: Domain
    version: Stamp = 0
    fetching: Stamp = 0
    pieces: Count = 0


class Piece(Shape):
    edition: Parcel  # the record that lists the pieces' hashes
    place: Count
    data: Annotated[bytes, Meta(max_length=PIECE_BYTES)]


class Message(Shape):
    sender: Key
    to: TinyId = b""  # whom the sender takes the receiver for, if it knows
    step: Annotated[int, Meta(ge=0, le=127)] = 0  # the round trip of the exchange, from 0
    salt: Count = 0
    load: Load = 0
    sections: Annotated[Sequence[Section], Meta(max_length=MAX_SECTIONS)] = ()
    broad: bool = False  # the sender names all its topics, and welcomes others
    holdings: Annotated[Sequence[Holding], Meta(max_length=MAX_SECTIONS)] | None = None
    contacts: Annotated[Sequence[Contact], Meta(max_length=MAX_CONTACTS)] = ()
    piece: Piece | None = None
    unsaved: bool = False  # the sender could not store what it heard, so it confirms nothing
    survey: bool = False  # the sender is a program that only reads, and not a peer
    heard: Annotated[Sequence[Heard], Meta(max_length=MAX_HEARSAY)] = ()
    decreed: Annotated[bytes, Meta(max_length=4)] = b""  # a digest of the sender's decrees
    decrees: Decrees = ()  # all of them, if the receiver's digest differed
    written: Count = 0  # in a letter: when, in Unix seconds
    pause: Count = 0  # in an opening: the most seconds between the caller's cycles
    has_news: bool = False  # in its answer: the sender has had news in the last ten minutes


class Knock(Shape):
    """What peers say to each other when they do not have the same gossip key."""

    sender: Key
    admission: Admission
    to: Annotated[bytes, Meta(max_length=SHORT_ID)] = b""  # in a reply. With no box, it refuses
    box: Body = b""  # the gossip key and the decrees, sealed to the receiver
    verdict: Decrees = ()  # what shuts the receiver out
