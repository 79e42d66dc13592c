"""A peer's whole part in the protocol: messages and the time go in, messages and events come out.

One exchange carries all the GEP3 instances. The daemon or the simulator does the rest:

    for exchange in a.start(now):
        while exchange.request:
            a.resume(exchange, b.answer(exchange.request, host_a, now), host_b, now)
"""

from collections.abc import Sequence

from peer.gossip import events, hearsay, offer, wire
from peer.gossip.exchange import Exchange, State
from peer.gossip.partners import SETTLING, Partner
from peer.gossip.record import CARD
from peer.gossip.replica import HURRIED_EXCHANGES, Replica
from peer.members.identity import fingerprint

PROBE_EVERY = 8  # cycles between offers of our address from behind NAT, in case the port opened


class Node(Replica):
    _transfer: Partner | None = None  # with whom an edition is under way

    # The caller's side

    @property
    def hurried(self) -> bool:
        """Only while others may answer: a lone peer gains nothing by haste."""
        if not self.reach.outgoing and self.partners.has_untried_buddy:
            return True
        return bool(self.partners.answered) and (self.hurry > 0 or self._transfer is not None)

    def start(self, now: float, partner: Partner | None = None) -> list[Exchange]:
        """Begin a cycle: one exchange, and more until each domain with a stranger meets one."""
        if self.gate.verdict:
            return []
        self.tick(now)
        self.partners.cycle += 1
        self.calls.begin_cycle()
        self.dialogue.seeks_timely = self.partners.cycle > SETTLING
        caches = self.caches.by_topic
        rated = [topic for topic, cache in caches.items() if len(cache.profile)]
        topics = rated or [topic for topic, cache in caches.items() if cache.cache]
        focus = topics[self.partners.cycle % len(topics)] if topics else CARD
        partner = partner or self._transfer or self.partners.choose(caches.get(focus))
        self._transfer = None
        if partner is None:
            self._sweep()  # a peer that is only ever called cannot tell that it is cut off
            return []
        self.hurry = max(0, self.hurry - 1)
        chosen = {partner.address: (partner, focus)}
        for topic in rated:
            expected = [self.partners.expected(other) for other, _ in chosen.values()]
            nearest, met = caches[topic].nearest, self.partners.met
            served = topic == focus or any(one in nearest and one not in met for one in expected)
            if not served and (other := self.partners.stranger(nearest)):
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
            self.reach.answered(now)
            self.partners.succeeded(partner, member)
            settled = any(section.want and section.want.bars for section in answer.sections)
            if settled and self.reach.outgoing == 1:
                self.partners.postpone_buddies()
        fetching = bool(self.anti_entropy.partial) and self.anti_entropy.holdings() != fetched
        piece = self.anti_entropy.push(answer.holdings)
        self._transfer = partner if fetching or (piece and self.anti_entropy.may_hurry()) else None
        request = None
        if exchange.may_continue:
            sections = self.dialogue.respond(answer, member, swaps, answering=False)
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
            self.calls.count()
            self.reach.called(host)
            if self.reach.incoming == 1:
                self._events.append(events.Hasten())  # our first caller: return the visit
        sections = self.dialogue.respond(request, member, swaps, answering=True)
        answer = self._message(member, request.step, request.salt, sections, bool(swaps))
        answer.piece = self.anti_entropy.push(request.holdings)
        answer.decrees = self._decrees_for(request)
        if request.step == State.OPENING:
            answer.heard = self._heard()
        if request.contacts:
            # Not our own address: a peer that is dialled much would then be dialled even more.
            answer.contacts = self.newscast.push("", self.ages)
        return answer

    # Both sides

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
        addressee, load = (to or b"")[: wire.TINY_ID], self.calls.load
        message = wire.Message(self.identity.key, addressee, int(step), salt, load, sections)
        message.decreed = self.gate.digest
        if self.swarm.founder:
            message.holdings = self.anti_entropy.holdings()
        return message
