"""An entry: a record, with what its holder knows about it."""

from dataclasses import dataclass, field

from peer.gossip import delta, wire
from peer.gossip.address import LOCAL
from peer.gossip.ages import LIFETIME, Ages
from peer.gossip.record import Record

_NO_BASES: delta.Bases = {}  # one for all, since most entries never have any


@dataclass(slots=True, eq=False)
class Entry:
    """No two peers share an entry, though they may share its record."""

    record: Record
    born: float  # when it was signed, on the holder's clock
    # The hosts that it came through, the author's first; none if it never left this machine.
    # A liar can add hosts before its own, but cannot drop its own.
    route: tuple[int, ...] = ()
    load: int = 0  # how much its author is thought to be called
    similarity: float = 0.0
    timeliness: float | None = None  # None where the holder's ratings have no order
    branch: bytes = b""  # the member at the head of its author's branch, as the holder sees it
    over_quota: bool = False  # its host has its share already, so it gets only a free slot
    replaced: bool = False  # it took the place of another body, which others may still hold
    met: bool = False  # its author has been our partner
    bases: delta.Bases = field(default_factory=lambda: _NO_BASES)
    earlier: tuple[tuple[bytes, wire.Notice], ...] = ()  # the last versions, each with its word
    # The record's, copied here because every selection reads them of every entry.
    author: bytes = field(init=False)
    withdrawn: bool = field(init=False)
    words: bytes = field(init=False)

    def __post_init__(self) -> None:
        record = self.record
        self.author, self.withdrawn, self.words = record.author, record.withdrawn, record.words

    @property
    def signed(self) -> float:
        """In Unix seconds, by its author's clock if that is known."""
        return self.born if self.record.former else self.record.version / 1000

    @property
    def origin(self) -> int:
        return self.route[0] if self.route else LOCAL

    @property
    def dialable(self) -> bool:
        return self.record.dialable_from[self.origin == LOCAL]

    def expired(self, now: float) -> bool:
        """A withdrawal outlives what it withdraws, with room for copies whose age has drifted."""
        return now - self.born > LIFETIME * (2 if self.withdrawn else 1)

    def may_spread(self, now: float) -> bool:
        return not (self.record.former or self.expired(now))

    def bases_of(self, newer: Record) -> delta.Bases:
        """The bases for a version that replaces this one."""
        old = self.record
        if old.admitted != newer.admitted:
            return {}
        if old.body_hash == newer.body_hash:
            return self.bases
        if old.body is None or newer.body is None or old.former:
            return {}
        return delta.succeed(self.bases, old.edited, old.body, newer.body)

    def parcel(self, ages: Ages, theirs: wire.Notice | None = None) -> wire.Parcel:
        """As little as brings a receiver up to date, given the version that it has."""
        record, route = self.record, self.route[-wire.MAX_ROUTE :]
        parcel = wire.Parcel(record.head, record.body, ages.age(self.born), route, self.load)
        if theirs and record.body is not None:
            if theirs.edited == record.edited:
                parcel.body = None
            elif stretches := self.bases.get(theirs.edited):
                parcel.body, parcel.delta = None, delta.make(record.body, theirs.edited, stretches)
        if parcel.body is record.body:
            parcel.admission = record.admission
        return parcel
