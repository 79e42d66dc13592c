"""Who is called more than their share, so that others skip them.

A member whose taste suits many is soon in many caches, and each holder would dial them. So an
entry has a load. The author's own word sets it, and it rises whenever the entry is handed on:
an entry spreads faster than a warning from its author could follow.
"""

from dataclasses import dataclass
from random import Random

from peer.gossip.entry import Entry
from peer.gossip.wire import MAX_LOAD

FAIR = 18  # calls in ten cycles, above which a peer is often skipped
USUAL_BURST = 2  # calls in one cycle
BURST_WEIGHT = 3


@dataclass
class Calls:
    """How much this peer has been called."""

    lately: float = 0.0
    burst: int = 0

    def begin_cycle(self) -> None:
        self.lately *= 0.9
        self.burst //= 2

    def count(self) -> None:
        self.lately += 1
        self.burst += 1

    @property
    def load(self) -> int:
        """A burst counts extra, since more calls are on their way."""
        return min(round(self.lately) + BURST_WEIGHT * max(self.burst - USUAL_BURST, 0), MAX_LOAD)


def hand_on(entry: Entry) -> None:
    entry.load = min(entry.load + entry.load // 4 + 1, MAX_LOAD)


def skips(entry: Entry, rng: Random) -> bool:
    """Decide whether to leave its author alone this time. The load fades with each skip."""
    if entry.load > FAIR and rng.random() > (FAIR / entry.load) ** 4:
        entry.load -= 1
        return True
    return False
