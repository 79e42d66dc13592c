"""A peer's whole part in the protocol: messages and the time go in, and messages come out.

One exchange carries all three GEP3 instances. The caller, daemon or simulator, does the rest:

    exchange = a.start(now)
    while exchange.request:
        a.resume(exchange, b.answer(exchange.request, host_a, now), host_b, now)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from peer import limits
from peer.errors import InputError, RefusedError
from peer.gossip import offer
from peer.gossip.address import is_local
from peer.gossip.anti_entropy import AntiEntropy
from peer.gossip.entry import DAY, Entry, Item
from peer.gossip.newscast import Newscast
from peer.gossip.partners import Partner, Partners
from peer.gossip.settings import Settings
from peer.gossip.swarmix import ReadItem, Swarmix
from peer.gossip.wire import EVERYTHING, SENDER_BYTES, Busy, Contact, Message, Parcel, Want
from peer.members.identity import Identity
from peer.profile import EMPTY, Profile
from peer.recommend.similarity import resolve

HURRIED_EXCHANGES = 15
HEARTBEAT = DAY
UNDIALLED = 40  # exchanges of our own with none in return, after which we must be behind NAT
UNDIALLED_AGAIN = 400  # the same, at an address that has been reached before
PROBE_EVERY = 8
DOORS = 4
SWEEP = 600.0  # seconds between looks for expired entries


@dataclass
class Exchange:
    partner: Partner
    request: Message | None  # the next to send, until there is none
    opening: bool = True


class Heard(NamedTuple):
    """What is known of a message's sender once the message is taken."""

    item: Item | None
    met: Entry | None  # its cache entry, if it is believed to be the owner
    swap: list[Parcel] | None  # the answer, if it wants everything


class Node:
    swarmix_type = Swarmix
    partners_type = Partners

    def __init__(
        self,
        identity: Identity,
        settings: Settings,
        rng: Random,
        founder: bytes = b"",
        read: ReadItem = Item,
    ) -> None:
        self.identity = identity
        self.settings = settings
        blank = Entry(Item.sign(identity, 0, "", EMPTY.encoded), 0.0)
        self.swarmix = self.swarmix_type(blank, settings, resolve(settings.similarity), read)
        self.newscast = Newscast(rng)
        self.anti_entropy = AntiEntropy(founder)
        self.partners = self.partners_type(self.swarmix, self.newscast, rng)
        self.address = ""
        self.cycle = 0
        self.hurry = HURRIED_EXCHANGES  # exchanges left that should not wait for the interval
        self.outgoing = self.incoming = 0  # answered exchanges, since the address last changed
        self._rng = rng
        self._sender = identity.id[:SENDER_BYTES]
        self._measure = offer.measure_tag(settings.similarity)
        self._load = 0.0
        self._now = self._swept = 0.0
        self._undialled = 0  # outgoing exchanges since the last incoming one
        self._transfer: Partner | None = None  # with whom an edition is under way

    # The owner's entry

    @property
    def own(self) -> Entry:
        return self.swarmix.own

    def share(self, profile: Profile, now: float) -> None:
        """Set what others may know. Going from something to nothing is a withdrawal."""
        held = self.own.item
        encoded = encode_shared(profile)
        if not len(profile) and (held.withdrawn or len(held.profile)):
            self._sign(None, now)
        else:
            self._sign(encoded, now)
            self.own.item.profile = profile
        if self.own.item.profile_hash != held.profile_hash:
            self.hurry = max(self.hurry, HURRIED_EXCHANGES // 3)
            for entry in self.swarmix.cache.values():
                entry.met = None  # they have news to hear, and other advice to give
                entry.holds_us = False
            self.swarmix.retune()

    def restore(self, own: Entry, cache: list[Entry], retired: list[Entry], now: float) -> None:
        for entry in (own, *cache, *retired):
            entry.born = min(entry.born, now)
        self.swarmix.restore(own, cache, retired)

    def move(self, address: str, now: float) -> None:
        if address != self.address:
            self.address = address
            self.outgoing = self.incoming = self._undialled = 0
            self._sign(self.own.item.encoded, now, after=self.own.item.timestamp)

    @property
    def behind_nat(self) -> bool:
        return self._undialled >= (UNDIALLED_AGAIN if self.incoming else UNDIALLED)

    def doors(self) -> list[str]:
        """For an invite: where a newcomer is likeliest to get an answer."""
        others = [partner.address for partner in reversed(self.partners.answered)]
        others += self.partners.buddies
        own = [] if self.behind_nat and others else [self.address]
        addresses = own + others if self.incoming else others[: DOORS - 1] + own
        far = [address for address in addresses if not is_local(address)]
        return list(dict.fromkeys(far or addresses))[:DOORS]

    def _sign(self, encoded: bytes | None, now: float, after: int | None = None) -> None:
        """Sign a new version if anything differs, or in any case one later than `after`."""
        held = self.own.item
        address = "" if self.behind_nat else self.address
        if after is None and (held.encoded, held.address) == (encoded, address):
            return
        timestamp = max(int(now * 1000), held.timestamp + 1, (after or 0) + 1)
        self.swarmix.own = Entry(Item.sign(self.identity, timestamp, address, encoded), now)
        if encoded == held.encoded:
            self.own.item.profile = held.profile

    def _tick(self, now: float) -> None:
        if now < self._now:  # the clock stepped back, and ages must not
            back = self._now - now
            for entry in (self.own, *self.swarmix.cache.values(), *self.swarmix.retired.values()):
                entry.born -= back
            self.newscast.shift(-back)
        self._now = now
        due = now - self.own.born > HEARTBEAT
        self._sign(self.own.item.encoded, now, self.own.item.timestamp if due else None)

    # The exchange

    @property
    def hurried(self) -> bool:
        """Only while others may answer: a lone peer gains nothing by haste."""
        if not self.outgoing and self.partners.has_untried_door:
            return True
        return bool(self.partners.answered) and (self.hurry > 0 or self._transfer is not None)

    def start(self, now: float) -> Exchange | None:
        """Begin a cycle. There is no exchange if there is nobody to dial."""
        self._tick(now)
        self.cycle += 1
        self._load *= 0.9
        partner, self._transfer = self._transfer or self.partners.choose(self.cycle), None
        if partner is None:
            return None
        self.hurry = max(0, self.hurry - 1)
        # Contacts swapped with the like-minded would leave no link between tastes.
        contacts = self.contacts(now) if partner.entry is None or self.newscast.thin else []
        request = self._message(self.want(), self.introduce(partner, now), contacts)
        return Exchange(partner, request)

    def answer(self, request: Message, host: int, now: float) -> Message:
        self._tick(now)
        if request.sender == self._sender:
            return Message(self._sender)  # we dialled ourselves, under another name
        heard = self._pull(request, host, now)
        parcels, _, busy = self._push(request, heard, now, first=True)
        want = request.want
        if want and parcels is not None:
            self.incoming += 1
            self._load += 1
            self._undialled = 0
        # Not our own address: whoever is dialled much would be passed on more, and dialled more.
        contacts = self.newscast.push("", now) if request.contacts else []
        own_want = self.want(want.salt) if want else None
        return self._message(own_want, parcels, contacts, request, busy)

    def resume(self, exchange: Exchange, reply: Message, host: int, now: float) -> None:
        partner, opening = exchange.partner, exchange.opening
        exchange.request, exchange.opening = None, False
        if reply.sender == self._sender:
            self.partners.failed(partner, self.cycle)
            return
        self._tick(now)
        if not opening or not self.pushes_later():
            reply = reply._replace(want=None)
        expected = partner.entry is not None and partner.entry.item.sender == reply.sender
        before = self.anti_entropy.holding()
        heard = self._pull(reply, host, now, dialled=expected)
        self.partners.heed(reply.busy)
        if opening:
            self._answered(partner, now, expected=expected)
        if self.outgoing == 1 and reply.want and reply.want.bar is not None:
            self.partners.postpone_buddies()
        parcels = self._push(reply, heard, now, first=False).parcels or []
        fetching = self.anti_entropy.partial and self.anti_entropy.holding() != before
        piece = self.anti_entropy.push(reply.holding)
        self._transfer = partner if fetching or (piece and self.anti_entropy.may_press()) else None
        if opening and reply.parcels is None:
            own = self.own.parcel(now)
            parcels = [own, *(parcel for parcel in parcels if parcel.heartbeat != own.heartbeat)]
            exchange.request = self._message(self.want(), parcels, [], reply)
        elif opening and (parcels or fetching or piece):
            exchange.request = self._message(None, parcels, [], reply)

    def fail(self, exchange: Exchange) -> None:
        """The partner did not answer, or its answer was refused."""
        exchange.request = self._transfer = None
        self.partners.failed(exchange.partner, self.cycle)

    def _answered(self, partner: Partner, now: float, *, expected: bool) -> None:
        self.outgoing += 1
        self._undialled += 1
        self.partners.succeeded(partner, self.cycle, expected=expected)
        # Only now that we are not cut off: until then, old votes are better than none.
        if abs(now - self._swept) > SWEEP:
            self._swept = now
            self.partners.remember(self.swarmix.expire(now))

    def _pull(self, message: Message, host: int, now: float, *, dialled: bool = False) -> Heard:
        """Take what the message brings: all of it or, if it is refused, none."""
        want = message.want
        if want and want != EVERYTHING and (not want.digest or len(want.digest) % 4):
            raise RefusedError("malformed")
        entries = self.swarmix.unpack(message.parcels or (), host, now)
        wholes = (entry.item for entry in entries if entry.item.whole)
        sent = next((item for item in wholes if item.sender == message.sender), None)
        if sent:
            _ = sent.profile  # decoded now, since it may be malformed
        news = self.swarmix.vet([e for e in entries if e.item.id != self.identity.id], now)
        if message.piece:
            self.anti_entropy.pull(message.piece)

        # The paper's two sides swap the caches that they had before the exchange.
        swap = offer.everything(self.swarmix, now) if want == EVERYTHING else None
        self.swarmix.admit(news)
        self.newscast.pull(message.contacts, self.address, host, now)
        for entry in entries:
            if self._is_forgotten(entry.item):
                self._sign(self.own.item.encoded, now, after=entry.item.timestamp)
        held = self.swarmix.index.sent_by(message.sender)
        # Anyone can name a sender, so it counts only from the owner's own address or host.
        met = held if held and (dialled or held.origin == host) else None
        if met:
            met.met, met.load = self.cycle, message.load
            met.route = self.swarmix.extend((), host)
        return Heard(sent or (held.item if held else None), met, swap)

    def _is_forgotten(self, item: Item) -> bool:
        """Whether we signed this and no longer know it, as after restoring a backup."""
        own = self.own.item
        newer = item.id == own.id and item.timestamp >= own.timestamp
        return newer and item.heartbeat != own.heartbeat and item.genuine

    def _push(self, message: Message, heard: Heard, now: float, *, first: bool) -> offer.Offer:
        """What the message's want asks for."""
        want = message.want
        if want is None or heard.swap:
            return offer.Offer(heard.swap or [])
        if heard.item is None:
            return offer.Offer(None)
        if want.measure != self._measure:
            want = want._replace(bar=None)  # a bar in another measure says nothing
        made = offer.tailored(self.swarmix, heard.item, want, now, first=first)
        if heard.met:
            heard.met.holds_us = made.holds_us
        return made

    def _message(
        self,
        want: Want | None,
        parcels: list[Parcel] | None,
        contacts: list[Contact],
        heard: Message | None = None,
        busy: Sequence[Busy] = (),
    ) -> Message:
        piece = self.anti_entropy.push(heard.holding) if heard else None
        load = min(round(self._load), 127)
        holding = self.anti_entropy.holding()
        return Message(self._sender, load, want, parcels, contacts, holding, piece, busy)

    # What the paper's protocol does otherwise

    def want(self, salt: int | None = None) -> Want:
        """An answer takes the request's salt, so that each side salts its index once."""
        salt = self._rng.getrandbits(16) if salt is None else salt
        return Want(salt, self.swarmix.index.digest(salt), self.swarmix.bar, self._measure)

    def introduce(self, partner: Partner, now: float) -> list[Parcel]:
        """The partner needs our profile to choose for us, unless it has it already."""
        there = [partner.entry] if partner.entry else self.partners.at(partner.address)
        return [] if any(entry.holds_us for entry in there) else [self.own.parcel(now)]

    def pushes_later(self) -> bool:
        return True

    def contacts(self, now: float) -> list[Contact]:
        """Behind NAT, our address goes out only now and then, in case that has changed."""
        hidden = self.behind_nat and self.cycle % PROBE_EVERY and self.newscast.cache
        return self.newscast.push("" if hidden else self.address, now)


def encode_shared(profile: Profile) -> bytes:
    encoded = profile.encoded
    if len(encoded) > limits.MAX_PROFILE_BYTES:
        raise InputError(
            f"The shared ratings would take {len(encoded) / limits.MIB:.1f} MiB, and the limit is"
            f" {limits.MAX_PROFILE_BYTES // limits.MIB}. Make some of them private."
        )
    return encoded
