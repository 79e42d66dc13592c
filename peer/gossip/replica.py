"""What one peer holds, and the three things that change it: its owner, time and messages.

`Node` adds the exchanges in which those messages travel.
"""

from collections.abc import Mapping
from functools import partial
from random import Random

from peer import limits
from peer.errors import InputError, RefusedError
from peer.gossip import events, hearsay, wire
from peer.gossip.address import is_local
from peer.gossip.ages import Ages
from peer.gossip.anti_entropy import AntiEntropy
from peer.gossip.author import Author
from peer.gossip.caches import Caches
from peer.gossip.dialogue import Dialogue
from peer.gossip.entry import Entry
from peer.gossip.gate import Gate
from peer.gossip.loads import Calls
from peer.gossip.newscast import Newscast
from peer.gossip.partners import Partners
from peer.gossip.reach import Reach
from peer.gossip.record import CARD, PROFILE, Read, Record, domain_of
from peer.gossip.settings import Settings
from peer.gossip.swarmix import Swarmix
from peer.gossip.utility import Circle, Scorer
from peer.items.domains import FILMS
from peer.members.decrees import Ruling
from peer.members.identity import Identity, fingerprint
from peer.members.membership import Membership
from peer.profile import EMPTY, Profile
from peer.recommend.similarity import resolve

HURRIED_EXCHANGES = 15
INVITE_ADDRESSES = 4
SWEEP = 600.0  # seconds between looks for expired entries
ABSENCE = 600.0  # seconds with no exchange, after which another copy of us may have spoken


class Replica:
    swarmix_type = Swarmix
    partners_type = Partners
    dialogue_type = Dialogue
    swaps_caches = False

    def __init__(
        self,
        identity: Identity,
        membership: Membership,
        settings: Settings,
        rng: Random,
        read: Read | None = None,
    ) -> None:
        """`read` lets a simulator's nodes share their records."""
        self.identity = identity
        self.swarm = membership.swarm
        self.settings = settings
        self.read = read = read or partial(Record, self.swarm)
        self._events: list[events.Event] = []
        self.ages = ages = Ages()
        self.scorer = Scorer(resolve(settings.similarity), self._events)
        self.gate = gate = Gate(identity, membership, read, ages, self._events)
        self.circle = Circle(gate.chain)
        self.author = Author(identity, gate, ages, self._events)
        make = partial(self.swarmix_type, settings, self.scorer, ages, self.circle, self._events)
        self.caches = Caches(make, read, ages, gate, not self.swaps_caches)
        self.newscast = Newscast(rng)
        self.anti_entropy = AntiEntropy(gate.is_admin, read)
        self.partners = self.partners_type(self.caches, self.newscast, rng)
        self.reach = Reach()
        self.calls = Calls()
        self.dialogue = self.dialogue_type(self.author, self.caches, ages, settings.similarity)
        self.name = ""
        self.has_met = False  # whether others in this swarm may hold our records
        self.leaving = False
        self.hurry = HURRIED_EXCHANGES  # exchanges left that should not wait for the interval
        self._rng = rng
        self._swept = self._last_heard = 0.0

    def take_events(self) -> list[events.Event]:
        """What has happened since the last call, each once."""
        taken = list(dict.fromkeys(self._events))
        self._events.clear()
        return taken

    @property
    def is_founder(self) -> bool:
        return self.identity.key == self.swarm.founder

    @property
    def is_admin(self) -> bool:
        return self.gate.is_admin(self.identity.id)

    @property
    def domains(self) -> list[str]:
        return list(filter(None, map(domain_of, self.caches.by_topic)))

    def cache(self, domain: str = FILMS) -> list[Entry]:
        """A domain's entries, the voters first."""
        swarmix = self.caches.by_topic.get(PROFILE + domain)
        return list(swarmix.cache.values()) if swarmix else []

    # What the owner says

    def share(self, profiles: Mapping[str, Profile], now: float) -> None:
        """Set what others may know, by domain. Going from something to nothing is a withdrawal."""
        said = {PROFILE + domain: profile for domain, profile in profiles.items() if len(profile)}
        bodies = {topic: encode_shared(profile) for topic, profile in said.items()}
        self._read_clock(now)
        for topic in sorted({*said, *self.author.entries} - {CARD}):
            cache, profile = self.caches.open(topic), said.get(topic, EMPTY)
            if self.author.say(topic, bodies.get(topic)):
                self.partners.meet_again(cache.cache)  # they have news to hear, and other advice
                self._hasten()
            if topic in said:
                self.author.entries[topic].record.profile = profile
            if cache.profile.encoded != profile.encoded:
                cache.tune(profile)

    def set_leaving(self, leaving: bool, now: float) -> None:
        """A peer that is leaving withdraws its card too, so that it is no longer listed."""
        self.leaving = leaving
        self._read_clock(now)
        if leaving and self.author.say(CARD, None):
            self._hasten()

    def pin(self, members: frozenset[bytes]) -> None:
        """These keep their slots, however unlike the owner they are."""
        self.circle.pinned = members
        for cache in self.caches:
            cache.absorb(())

    def decree(self, ruling: Ruling, now: float) -> None:
        self._read_clock(now)
        self.gate.decree(ruling)
        self._enforce()

    def move(self, address: str) -> None:
        self.reach.move(address)

    def _hasten(self) -> None:
        self.hurry = max(self.hurry, HURRIED_EXCHANGES // 3)
        self._events.append(events.Hasten())

    @property
    def behind_nat(self) -> bool:
        return self.reach.behind_nat

    def invite_addresses(self) -> list[str]:
        """Where a newcomer is likeliest to get an answer."""
        others = [partner.address for partner in reversed(self.partners.answered)]
        others += self.partners.buddies
        own = [] if self.behind_nat and others else [self.reach.address]
        addresses = own + others if self.reach.is_proven else others[: INVITE_ADDRESSES - 1] + own
        far = [address for address in addresses if not is_local(address)]
        return list(dict.fromkeys(far or addresses))[:INVITE_ADDRESSES]

    # Time

    def _read_clock(self, now: float) -> None:
        if self.ages.tick(now):
            self._events.append(events.Changed())
        self.author.present("" if self.behind_nat else self.reach.address, self.name)

    def tick(self, now: float) -> None:
        """Keep our own records current."""
        self._read_clock(now)
        author = self.author
        if self.has_met and abs(now - self._last_heard) > ABSENCE:
            author.checked = False
        if not self.leaving and all(own.withdrawn for own in author.entries.values()):
            self.caches.open(CARD)
            author.say(CARD, b"")
        author.renew()
        if self.ages.is_behind:  # it may have been corrected, so that entries wake
            self._sweep()

    def _sweep(self) -> None:
        if abs(self.ages.now - self._swept) > SWEEP:
            self._swept = self.ages.now
            self.partners.lose(self.caches.sweep(keep=self.author.entries))

    # What others say

    def knocked(self, knock: wire.Knock, now: float) -> wire.Knock:
        """Take a knock, or the answer to one, and give the reply."""
        self._read_clock(now)
        before = self.gate.digest
        self.gate.hear(knock)
        if self.gate.digest != before:
            self._enforce()
        return self.gate.reply(knock)

    def _enforce(self) -> None:
        self.caches.expel()
        self.anti_entropy.drop_unentitled()
        self._hasten()

    def collect(self, message: wire.Message, host: int, written: float, now: float) -> None:
        """Take a message that was left for us, rather than sent."""
        self.tick(now)
        self._pull(message, fingerprint(message.sender), host, min(written, now))

    def _pull(self, message: wire.Message, member: bytes, host: int, sent: float) -> None:
        """Take what the message brings: all of it or, if it is refused, none."""
        author, found = self.author, self.caches.check(message, member, host, self.identity.id)
        own = [news.own for news in found if news.own and news.own.whole]
        strange = [record for record in own if author.doubts(record.topic, record.notice)]
        if not all(record.genuine for record in strange):
            raise RefusedError("forged")
        decrees, before = self.gate.check(message.decrees), self.gate.digest
        if message.piece and (edition := self.anti_entropy.pull(message.piece)):
            self._events.append(events.EditionArrived(edition.domain))

        self.caches.admit(found, member, host, message.load)
        if member in self.gate.roster:
            self.gate.roster.hear(member, self.ages.now, sent)
        hearsay.believe(message.heard, self.gate.roster, sent, self.ages.now)
        if decrees:
            self.gate.enact(decrees)
            if self.gate.digest != before:
                self._enforce()
        for record in strange:
            author.confront(record)
        self.partners.meet(member)
        if message.contacts:
            self.newscast.pull(message.contacts, self.reach.address, host, self.ages)
        if self.leaving and self.dialogue.confirms(message):
            self._events.append(events.Confirmed(member))
        self.dialogue.check_own(message)
        if member == self.identity.id:  # our own letter
            return
        self.gate.turned_away = False
        if not self.has_met:
            self.has_met = True
            self._events.append(events.MustStore())
        self._last_heard = self.ages.now
        self._sweep()  # only now that we are not cut off: until then, old votes beat none


def encode_shared(profile: Profile) -> bytes:
    encoded = profile.encoded
    if len(encoded) > limits.MAX_PROFILE_BYTES:
        raise InputError(
            f"The shared ratings would take {len(encoded) / limits.MIB:.1f} MiB, and the limit is"
            f" {limits.MAX_PROFILE_BYTES // limits.MIB}. Make some of them private."
        )
    return encoded
