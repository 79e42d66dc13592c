"""Whom to dial next, and whom to leave alone for a while."""

from collections import deque
from collections.abc import Iterable, Mapping
from itertools import filterfalse
from random import Random
from typing import NamedTuple

from peer.bounded import remember
from peer.gossip import loads
from peer.gossip.address import LOCAL
from peer.gossip.caches import Caches
from peer.gossip.entry import Entry
from peer.gossip.newscast import Newscast
from peer.gossip.swarmix import Swarmix

EXPLORE = 0.1  # the share of cycles spent on a random contact
SETTLING = 20  # cycles at the start, in which similar strangers teach more than contacts do
LATELY = 15  # cycles
MAX_BACKOFF = 512  # cycles
BUDDY_RETRY = 16  # cycles: this bounds how long a repaired split lasts
BUDDY_CHECK = 100  # cycles between visits to a buddy that answers
PATIENCE = 2  # failures in a row before turning to someone who has answered
REMEMBERED = 8
_MAX_NOTES = 256  # in each table


class Partner(NamedTuple):
    address: str
    local: bool  # the owner or this machine named it, so it may be loopback
    entry: Entry | None = None  # if it was chosen from a cache

    @classmethod
    def of(cls, entry: Entry) -> Partner:
        return cls(entry.record.address, entry.origin == LOCAL, entry)


class Silence(NamedTuple):
    failures: int
    until: int


class Partners:
    def __init__(self, caches: Caches, newscast: Newscast, rng: Random) -> None:
        self.cycle = 0
        self.buddies: dict[str, int] = {}  # each with the cycle of its next visit
        self.answered: deque[Partner] = deque(maxlen=REMEMBERED)  # the latest last
        # Expired neighbours: after a long split, they may be the only way back.
        self.lost: deque[Partner] = deque(maxlen=REMEMBERED)
        self.met: dict[bytes, int] = {}  # the cycle of the last exchange with each, or skip of them
        self._caches = caches
        self._newscast = newscast
        self._rng = rng
        self._acquainted: dict[bytes, None] = {}
        self.residents: dict[str, bytes] = {}  # who last answered at an address
        # By address where nobody answered, and by head, so that a newer version starts afresh.
        self._silent: dict[str | bytes, Silence] = {}
        self._misses = 0  # failures in a row

    # What is known

    def befriend(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            self.buddies.setdefault(address, 0)

    def postpone_buddies(self) -> None:
        """One way into a settled swarm is enough, and a newcomer has better people to meet."""
        self.buddies.update({address: max(due, SETTLING) for address, due in self.buddies.items()})

    def lose(self, expired: Iterable[Entry]) -> None:
        for entry in expired:
            if entry.dialable and not entry.withdrawn:
                partner = Partner.of(entry)._replace(entry=None)
                _remove(self.lost, partner)
                self.lost.append(partner)

    def meet(self, member: bytes) -> None:
        """A member spoke to us, so it is back if it was away."""
        remember(self._acquainted, member, None, _MAX_NOTES)
        entries = self._caches.of(member)
        if not entries:
            return
        self.met[member] = self.cycle
        if self._silent:
            for entry in entries:
                self._silent.pop(entry.record.address, None)
        if len(self.met) > _MAX_NOTES and self.cycle % 16 == 0:
            self.met = {known: at for known, at in self.met.items() if self._caches.of(known)}

    def meet_again(self, members: Iterable[bytes]) -> None:
        for member in members:
            self.met.pop(member, None)

    def expected(self, partner: Partner) -> bytes | None:
        """Who will probably answer."""
        if partner.entry:
            return partner.entry.author
        return self.residents.get(partner.address)

    def knows_us(self, member: bytes | None) -> bool:
        """Whether a member has had our records, in an exchange of this run."""
        return member in self._acquainted

    def reachable(self, entry: Entry) -> bool:
        return entry.dialable and entry.record.head not in self._silent

    @property
    def has_untried_buddy(self) -> bool:
        """Whether the last exchanges failed, but fewer of them than there are buddies."""
        return 0 < self._misses < len(self.buddies)

    # Choosing

    def choose(self, cache: Swarmix | None) -> Partner | None:
        if self._misses >= PATIENCE and self.answered:
            return self._rng.choice(self.answered)  # so that news moves while most are away
        entries = cache.nearest if cache else {}
        return self._old_tie() or self._gossip_partner(entries) or self._last_resort()

    def stranger(self, entries: Mapping[bytes, Entry]) -> Partner | None:
        """A stranger's cache holds the most news, and the most similar stranger's the best."""
        for author in filterfalse(self.met.__contains__, entries):
            if entries[author].similarity > 0 and self._willing(entries[author]):
                return Partner.of(entries[author])
        return None

    def _old_tie(self) -> Partner | None:
        """A buddy or a lost neighbour. Never straight after a failure, or they could take all."""
        if self._misses and self.answered:
            return None
        for address, due in self.buddies.items():
            if due <= self.cycle:
                del self.buddies[address]  # to the back of the queue
                self.buddies[address] = self.cycle + BUDDY_RETRY
                return Partner(address, True)
        if self.lost and self.cycle % BUDDY_RETRY == 0:
            self.lost.rotate()
            return self.lost[0]
        return None

    def _gossip_partner(self, entries: Mapping[bytes, Entry]) -> Partner | None:
        exploring = self.cycle > SETTLING and self._rng.random() < EXPLORE
        if partner := (self._contact() if exploring else None) or self.stranger(entries):
            return partner
        since, met = self.cycle - LATELY, self.met
        rested = [entry for author, entry in entries.items() if met.get(author, since - 1) < since]
        alike = [entry for entry in rested if entry.similarity > 0]
        # An entry with nothing in common is no better than a contact, and many hold the same ones.
        return self._any(alike) or self._contact() or self._any(rested)

    def _any(self, entries: list[Entry]) -> Partner | None:
        while entries:
            entry = entries.pop(self._rng.randrange(len(entries)))
            if self._willing(entry):
                return Partner.of(entry)
        return None

    def _willing(self, entry: Entry) -> bool:
        if not (entry.dialable and self._awake(entry.record.head)):
            return False
        if loads.skips(entry, self._rng):
            self.met[entry.author] = self.cycle  # as a visit would, or it would only be put off
            return False
        return True

    def _awake(self, key: str | bytes) -> bool:
        silence = self._silent.get(key)
        return silence is None or silence.until <= self.cycle

    def _contact(self) -> Partner | None:
        awake = [seen for seen in self._newscast.cache.values() if self._awake(seen.address)]
        if not awake:
            return None
        chosen = self._rng.choice(awake)
        return Partner(chosen.address, chosen.local)

    def _last_resort(self) -> Partner | None:
        """With nobody better, backing off saves nothing."""
        known = list(self.answered) or [
            *(Partner(address, True) for address in self.buddies),
            *(Partner.of(entry) for entry in self._caches.entries() if entry.dialable),
            *self.lost,
        ]
        return self._rng.choice(known) if known else None

    # How it went

    def succeeded(self, partner: Partner, member: bytes) -> None:
        address = partner.address
        self._misses = 0
        self._silent.pop(address, None)
        remember(self.residents, address, member, _MAX_NOTES)
        if partner.entry and partner.entry.author != member:  # somebody else lives there now
            self._back_off(partner.entry.record.head)
        elif self._silent:
            for entry in self._caches.of(member):
                self._silent.pop(entry.record.head, None)
        if address in self.buddies:
            self.buddies[address] = self.cycle + BUDDY_CHECK
        _remove(self.lost, partner)
        _remove(self.answered, partner)
        self.answered.append(partner._replace(entry=None))

    def failed(self, partner: Partner) -> None:
        self._misses += 1
        failures = self._back_off(partner.address)
        for entry in self._caches.entries():
            if entry.record.address == partner.address:
                self._back_off(entry.record.head)
        self._newscast.forget(partner.address)
        _remove(self.answered, partner)
        if partner.address in self.buddies:
            needed = self._newscast.thin or not self.answered  # otherwise we are in already
            wait = min(2 ** (failures - 1), BUDDY_RETRY) if needed else BUDDY_RETRY
            self.buddies[partner.address] = self.cycle + wait

    def _back_off(self, key: str | bytes) -> int:
        failures = min(self._silent.get(key, Silence(0, 0)).failures + 1, 16)
        silence = Silence(failures, self.cycle + min(4**failures, MAX_BACKOFF))
        held = sum(len(cache.cache) for cache in self._caches)
        remember(self._silent, key, silence, 4 * held + _MAX_NOTES)
        return failures


class RandomPartners(Partners):
    """The paper's choice: any cache entry, whether or not it has answered before."""

    def stranger(self, entries: Mapping[bytes, Entry]) -> Partner | None:
        return None

    def _gossip_partner(self, entries: Mapping[bytes, Entry]) -> Partner | None:
        dialable = [entry for entry in entries.values() if entry.dialable]
        return Partner.of(self._rng.choice(dialable)) if dialable else self._contact()


def _remove(partners: deque[Partner], partner: Partner) -> None:
    for known in [known for known in partners if known.address == partner.address]:
        partners.remove(known)
