"""Whom to dial next, and whom to leave alone for a while."""

from collections import deque
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from peer.gossip.address import LOCAL
from peer.gossip.entry import Entry
from peer.gossip.newscast import Newscast
from peer.gossip.swarmix import Swarmix
from peer.gossip.wire import BUSY_BYTES, Busy

EXPLORE = 0.1  # the share of cycles spent on a random contact
SETTLING = 20  # cycles at the start, in which similar strangers teach more than contacts do
LATELY = 30  # cycles
FAIR_LOAD = 15  # incoming exchanges per ten cycles, above which a peer is often skipped
MAX_BACKOFF = 512  # cycles
BUDDY_RETRY = 16  # cycles: this bounds how long a repaired split lasts
BUDDY_CHECK = 100  # cycles between visits to a buddy that answers
PATIENCE = 2  # failures in a row before turning to someone who has answered
REMEMBERED = 8


class Partner(NamedTuple):
    address: str
    local: bool  # the owner or this machine named it, so it may be loopback
    entry: Entry | None = None  # whom we expect there

    @classmethod
    def of(cls, entry: Entry) -> "Partner":
        return cls(entry.item.address, entry.origin == LOCAL, entry)


class Silence(NamedTuple):
    failures: int
    until: int


class Partners:
    def __init__(self, swarmix: Swarmix, newscast: Newscast, rng: Random) -> None:
        self._swarmix = swarmix
        self._newscast = newscast
        self._rng = rng
        self.buddies: dict[str, int] = {}  # each with the cycle of its next visit
        self.answered: deque[Partner] = deque(maxlen=REMEMBERED)  # the latest last
        # Expired neighbours: after a long split, they may be the only way back.
        self.lost: deque[Partner] = deque(maxlen=REMEMBERED)
        # By address where nobody answered, and by heartbeat, so that a newer one starts afresh.
        self._silent: dict[str | bytes, Silence] = {}
        self._misses = 0  # failures in a row

    def befriend(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            self.buddies.setdefault(address, 0)

    def postpone_buddies(self) -> None:
        """One door into a settled swarm is enough, and a newcomer has better people to meet."""
        self.buddies.update({address: max(due, SETTLING) for address, due in self.buddies.items()})

    def remember(self, expired: Iterable[Entry]) -> None:
        for entry in expired:
            if entry.dialable and not entry.item.withdrawn:
                partner = Partner.of(entry)._replace(entry=None)
                _remove(self.lost, partner)
                self.lost.append(partner)

    def heed(self, busy: Sequence[Busy]) -> None:
        """Hearsay counts only until our own first visit or skip, so that it cannot linger."""
        if loads := dict(busy):
            for entry in self._swarmix.cache.values():
                if entry.met is None:
                    entry.load = max(entry.load, loads.get(entry.item.id[:BUSY_BYTES], 0))

    @property
    def has_untried_door(self) -> bool:
        """Whether the last exchanges failed, but fewer of them than there are buddies."""
        return 0 < self._misses < len(self.buddies)

    def at(self, address: str) -> list[Entry]:
        return [entry for entry in self._swarmix.cache.values() if entry.item.address == address]

    def reachable(self, entry: Entry) -> bool:
        return entry.dialable and entry.item.heartbeat not in self._silent

    def choose(self, cycle: int) -> Partner | None:
        if self._misses >= PATIENCE and self.answered:
            return self._rng.choice(self.answered)  # so that news moves while most are away
        return self._due(cycle) or self._gossip_partner(cycle) or self._last_resort()

    def _due(self, cycle: int) -> Partner | None:
        """Old ties, kept up for ever. Never straight after a failure, or they could take all."""
        if self._misses and self.answered:
            return None
        for address, due in self.buddies.items():
            if due <= cycle:
                del self.buddies[address]  # to the back of the queue
                self.buddies[address] = cycle + BUDDY_RETRY
                return Partner(address, True)
        if self.lost and cycle % BUDDY_RETRY == 0:
            self.lost.rotate()
            return self.lost[0]
        return None

    def _gossip_partner(self, cycle: int) -> Partner | None:
        if cycle > SETTLING and self._rng.random() < EXPLORE and (contact := self._contact(cycle)):
            return contact
        cache = self._swarmix.cache.values()
        # A stranger's cache holds the most news, and the most similar stranger's the best.
        for entry in cache:
            if entry.met is None and entry.similarity > 0 and self._willing(entry, cycle):
                return Partner.of(entry)
        rested = [entry for entry in cache if entry.met is None or cycle - entry.met > LATELY]
        alike = [entry for entry in rested if entry.similarity > 0]
        # An entry with nothing in common is no better than a contact, and many hold the same ones.
        return self._any(alike, cycle) or self._contact(cycle) or self._any(rested, cycle)

    def _any(self, entries: list[Entry], cycle: int) -> Partner | None:
        while entries:
            entry = entries.pop(self._rng.randrange(len(entries)))
            if self._willing(entry, cycle):
                return Partner.of(entry)
        return None

    def _willing(self, entry: Entry, cycle: int) -> bool:
        if not (entry.dialable and self._awake(entry.item.heartbeat, cycle)):
            return False
        if entry.load > FAIR_LOAD and self._rng.random() > (FAIR_LOAD / entry.load) ** 2:
            entry.met = cycle  # a skip counts as a visit, or it would only be put off
            entry.load -= entry.load // 8  # the figure is hearsay, and may be stale or a lie
            return False
        return True

    def _awake(self, key: str | bytes, cycle: int) -> bool:
        silence = self._silent.get(key)
        return silence is None or silence.until <= cycle

    def _contact(self, cycle: int) -> Partner | None:
        awake = [seen for seen in self._newscast.cache.values() if self._awake(seen.address, cycle)]
        if not awake:
            return None
        chosen = self._rng.choice(awake)
        return Partner(chosen.address, chosen.local)

    def _last_resort(self) -> Partner | None:
        """With nobody better, backing off saves nothing."""
        known = list(self.answered) or [
            *(Partner(address, True) for address in self.buddies),
            *(Partner.of(entry) for entry in self._swarmix.cache.values() if entry.dialable),
            *self.lost,
        ]
        return self._rng.choice(known) if known else None

    def succeeded(self, partner: Partner, cycle: int, *, expected: bool) -> None:
        """The address answered; `expected` is false if a stranger lives there now."""
        self._misses = 0
        self._silent.pop(partner.address, None)
        if partner.entry and expected:
            self._silent.pop(partner.entry.item.heartbeat, None)
        elif partner.entry:
            self._back_off(partner.entry.item.heartbeat, cycle)
        if partner.address in self.buddies:
            self.buddies[partner.address] = cycle + BUDDY_CHECK
        _remove(self.lost, partner)
        _remove(self.answered, partner)
        self.answered.append(partner._replace(entry=None))

    def failed(self, partner: Partner, cycle: int) -> None:
        self._misses += 1
        failures = self._back_off(partner.address, cycle)
        for entry in self.at(partner.address):
            self._back_off(entry.item.heartbeat, cycle)
        self._newscast.forget(partner.address)
        _remove(self.answered, partner)
        if partner.address in self.buddies:
            needed = self._newscast.thin or not self.answered  # or else we are in already
            wait = min(2 ** (failures - 1), BUDDY_RETRY) if needed else BUDDY_RETRY
            self.buddies[partner.address] = cycle + wait

    def _back_off(self, key: str | bytes, cycle: int) -> int:
        failures = min(self._silent.pop(key, Silence(0, 0)).failures + 1, 16)
        self._silent[key] = Silence(failures, cycle + min(4**failures, MAX_BACKOFF))
        if len(self._silent) > 4 * self._swarmix.size + 64:
            del self._silent[next(iter(self._silent))]
        return failures


class RandomPartners(Partners):
    """The paper's choice: any cache entry, whether or not it has answered before."""

    def _gossip_partner(self, cycle: int) -> Partner | None:
        dialable = [entry for entry in self._swarmix.cache.values() if entry.dialable]
        return Partner.of(self._rng.choice(dialable)) if dialable else self._contact(cycle)


def _remove(partners: deque[Partner], partner: Partner) -> None:
    for known in [known for known in partners if known.address == partner.address]:
        partners.remove(known)
