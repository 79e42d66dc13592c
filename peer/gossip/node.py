"""A peer's whole part in the protocol: messages and the time go in, messages and events come out.

One exchange carries all the GEP3 instances. The daemon or the simulator does the rest:

    for exchange in a.start(now):
        while exchange.request:
            a.resume(exchange, b.answer(exchange.request, host_a, now), host_b, now)
"""

from collections.abc import Mapping, Sequence
from functools import partial
from random import Random

from peer import limits
from peer.errors import InputError, RefusedError
from peer.gossip import events, hearsay, offer, wire
from peer.gossip.address import is_local
from peer.gossip.ages import Ages
from peer.gossip.anti_entropy import AntiEntropy
from peer.gossip.author import Author
from peer.gossip.caches import Caches
from peer.gossip.dialogue import Dialogue
from peer.gossip.entry import Entry
from peer.gossip.exchange import Exchange, State
from peer.gossip.gate import Gate
from peer.gossip.newscast import Newscast
from peer.gossip.partners import SETTLING, Partner, Partners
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
PROBE_EVERY = 8  # cycles between offers of our address from behind NAT, in case the port opened
INVITE_ADDRESSES = 4
SWEEP = 600.0  # seconds between looks for expired entries
ABSENCE = 600.0  # seconds with no exchange, after which another copy of us may have spoken


class Node:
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
        self.dialogue = self.dialogue_type(
            self.author, self.caches, ages, self.partners.loads, settings.similarity
        )
        self.name = ""
        self.has_met = False  # whether others in this swarm may hold our records
        self.leaving = False
        self.hurry = HURRIED_EXCHANGES  # exchanges left that should not wait for the interval
        self._rng = rng
        self._load = 0.0
        self._swept = self._last_heard = 0.0
        self._transfer: Partner | None = None  # with whom an edition is under way

    def take_events(self) -> list[events.Event]:
        """What has happened since the last call, each once."""
        taken = list(dict.fromkeys(self._events))
        self._events.clear()
        return taken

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
        if not self.leaving and all(own.record.withdrawn for own in author.entries.values()):
            self.caches.open(CARD)
            author.say(CARD, b"")
        author.renew()
        if self.ages.is_behind:  # it may have been corrected, so that entries wake
            self._sweep()

    def _sweep(self) -> None:
        if abs(self.ages.now - self._swept) > SWEEP:
            self._swept = self.ages.now
            self.partners.remember(self.caches.sweep(keep=self.author.entries))

    # The caller's side

    @property
    def hurried(self) -> bool:
        """Only while others may answer: a lone peer gains nothing by haste."""
        if not self.reach.outgoing and self.partners.has_untried_buddy:
            return True
        return bool(self.partners.answered) and (self.hurry > 0 or self._transfer is not None)

    def start(self, now: float) -> list[Exchange]:
        """Begin a cycle: one exchange, and one for each other domain with a stranger to meet."""
        if self.gate.verdict:
            return []
        self.tick(now)
        self.partners.cycle += 1
        self._load *= 0.9
        self.dialogue.seeks_timely = self.partners.cycle > SETTLING
        caches = self.caches.by_topic
        rated = [topic for topic, cache in caches.items() if len(cache.profile)]
        topics = rated or [topic for topic, cache in caches.items() if cache.cache]
        focus = topics[self.partners.cycle % len(topics)] if topics else CARD
        partner, self._transfer = self._transfer or self.partners.choose(caches.get(focus)), None
        if partner is None:
            self._sweep()  # a peer that is only ever called cannot tell that it is cut off
            return []
        self.hurry = max(0, self.hurry - 1)
        chosen = {partner.address: (partner, focus)}
        for topic in rated:
            if topic != focus and (other := self.partners.stranger(caches[topic].nearest)):
                chosen.setdefault(other.address, (other, topic))
        return [Exchange(other, self._opening(other, topic)) for other, topic in chosen.values()]

    def _opening(self, partner: Partner, focus: str) -> wire.Message:
        caches, expected = self.caches.by_topic, self.partners.expected(partner)
        # In a large swarm, a neighbour for films has no more to say about books than anybody has.
        narrow = partner.entry is not None and bool(caches[focus].bars) and not self.leaving
        topics = [t for t, cache in caches.items() if not narrow or expected in cache.cache]
        salt = self._rng.getrandbits(16)
        sections = self.dialogue.open(topics, expected, salt)
        if not self.partners.knows_us(expected):
            for section in sections:
                self.dialogue.introduce(section)
        request = self._message(expected, State.OPENING, salt, sections, self.swaps_caches)
        request.broad = not narrow and self.caches.has_room
        if self.hurry and self.partners.cycle > HURRIED_EXCHANGES:  # an edit should travel light
            return request
        request.heard = self._heard()
        # Contacts swapped with the like-minded would leave no link between tastes.
        if partner.entry is None or self.newscast.thin:
            request.contacts = self.contacts()
        return request

    def contacts(self) -> Sequence[wire.Contact]:
        hidden = self.behind_nat and self.partners.cycle % PROBE_EVERY and self.newscast.cache
        return self.newscast.push("" if hidden else self.reach.address, self.ages)

    def resume(self, exchange: Exchange, answer: wire.Message, host: int, now: float) -> None:
        partner, member = exchange.partner, fingerprint(answer.sender)
        if member == self.identity.id:  # we dialled ourselves, under another name
            self.fail(exchange)
            return
        self.tick(now)
        swaps, fetched = self.dialogue.swaps(answer), self.anti_entropy.holdings()
        self._pull(answer, member, host, now)
        if exchange.state is State.OPENING:
            self.reach.answered()
            self.partners.succeeded(partner, member)
            settled = any(section.want and section.want.bars for section in answer.sections)
            if settled and self.reach.outgoing == 1:
                self.partners.postpone_buddies()
        fetching = bool(self.anti_entropy.partial) and self.anti_entropy.holdings() != fetched
        piece = self.anti_entropy.push(answer.holdings)
        self._transfer = partner if fetching or (piece and self.anti_entropy.may_hurry()) else None
        request = None
        if exchange.may_continue:
            sections, _ = self.dialogue.respond(answer, member, swaps, answering=False)
            decrees = self._decrees_for(answer)
            if sections or fetching or piece or decrees:
                request = self._message(
                    member, exchange.state + 1, answer.salt, sections, bool(swaps)
                )
                request.piece, request.decrees = piece, decrees
        exchange.advance(request)

    def fail(self, exchange: Exchange) -> None:
        """The partner did not answer, or its answer was refused."""
        exchange.fail()
        self._transfer = None
        self.partners.failed(exchange.partner)

    # The side of the peer that is called

    def answer(self, request: wire.Message, host: int, now: float) -> wire.Message:
        member = fingerprint(request.sender)
        if member == self.identity.id:
            return wire.Message(self.identity.key)
        self.tick(now)
        if request.survey:
            surveyed = self.dialogue.survey(request)
            return self._message(member, request.step, request.salt, surveyed, True)
        swaps = self.dialogue.swaps(request)
        self._pull(request, member, host, now)
        if request.step == State.OPENING:
            self._load += 1
            self.reach.called(host)
            if self.reach.incoming == 1:
                self._events.append(events.Hasten())  # our first caller: return the visit
        sections, busy = self.dialogue.respond(request, member, swaps, answering=True)
        answer = self._message(member, request.step, request.salt, sections, bool(swaps))
        answer.busy, answer.piece = busy or (), self.anti_entropy.push(request.holdings)
        answer.decrees = self._decrees_for(request)
        if request.step == State.OPENING:
            answer.heard = self._heard()
        if request.contacts:
            # Not our own address: a peer that is dialled much would then be dialled even more.
            answer.contacts = self.newscast.push("", self.ages)
        return answer

    # Both sides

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

        self.caches.admit(found, member, host)
        if member in self.gate.roster:
            self.gate.roster.hear(member, self.ages.now, sent)
        hearsay.believe(message.heard, self.gate.roster, sent, self.ages.now)
        if decrees:
            self.gate.enact(decrees)
            if self.gate.digest != before:
                self._enforce()
        for record in strange:
            author.confront(record)
        self.partners.meet(member, message.load)
        for news in found:
            self.partners.hear_loads(news.loads)
        self.partners.hear_loads({}, message.busy)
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

    def _decrees_for(self, message: wire.Message) -> Sequence[wire.Parcel]:
        return self.gate.parcels() if message.decreed != self.gate.digest else ()

    def _heard(self) -> Sequence[wire.Heard]:
        """In a large swarm this would only add bytes: nobody there lists everyone."""
        if self.swaps_caches or any(cache.bars for cache in self.caches):
            return ()
        return hearsay.tell(self.gate.roster, self.ages.now, self._rng)

    def _message(
        self, to: bytes | None, step: int, salt: int, sections: list[wire.Section], swap: bool
    ) -> wire.Message:
        offer.fit(sections, offer.SWAP_BUDGET if swap else offer.BUDGET)
        load = min(round(self._load), 127)
        addressee = (to or b"")[: wire.TINY_ID]
        message = wire.Message(self.identity.key, addressee, int(step), salt, load, sections)
        message.decreed = self.gate.digest
        if self.swarm.founder:
            message.holdings = self.anti_entropy.holdings()
        return message


def encode_shared(profile: Profile) -> bytes:
    encoded = profile.encoded
    if len(encoded) > limits.MAX_PROFILE_BYTES:
        raise InputError(
            f"The shared ratings would take {len(encoded) / limits.MIB:.1f} MiB, and the limit is"
            f" {limits.MAX_PROFILE_BYTES // limits.MIB}. Make some of them private."
        )
    return encoded
