"""The members that a peer has heard of, and when. It outlasts their entries, and is bounded."""

from dataclasses import dataclass, field

MAX_MEMBERS = 2048
_SLACK = 60.0


@dataclass
class Roster:
    # Each member's first and last time, on this peer's clock. The latest to change comes last.
    times: dict[bytes, tuple[int, int]] = field(default_factory=dict)  # milliseconds
    spent: dict[bytes, bytes] = field(default_factory=dict)  # who used each single-use ticket

    def __contains__(self, member: bytes) -> bool:
        return member in self.times

    def hear(self, member: bytes, now: float, alive: float) -> None:
        """Note a member of whom it is known that they were running at `alive`."""
        first, last = self.times.pop(member, (int(now * 1000), 0))
        if last > (now + _SLACK) * 1000:  # it came from a wrong clock
            last = 0
        self.times[member] = first, max(int(alive * 1000), last)
        for table in (self.times, self.spent):
            if len(table) > MAX_MEMBERS:
                del table[next(iter(table))]

    def first_heard(self, member: bytes) -> float | None:
        return self.times[member][0] / 1000 if member in self.times else None

    def last_heard(self, member: bytes) -> float | None:
        return self.times[member][1] / 1000 if member in self.times else None

    def copy(self) -> "Roster":
        return Roster(dict(self.times), dict(self.spent))
