"""What a peer says about each topic, at each step of an exchange."""

from collections.abc import Iterable, Mapping

from peer.gossip import delta, offer, wire
from peer.gossip.ages import Ages
from peer.gossip.author import Author
from peer.gossip.caches import Caches
from peer.gossip.digest import Index
from peer.gossip.entry import Entry
from peer.gossip.exchange import State
from peer.gossip.swarmix import Swarmix


class Dialogue:
    def __init__(self, author: Author, caches: Caches, ages: Ages, measure: str) -> None:
        self.seeks_timely = False  # the voters come first, and they lead to the rest
        self._author = author
        self._caches = caches
        self._ages = ages
        self._measure = offer.measure_tag(measure)
        self._offers = offer.Offers(ages, self._measure)
        self._own_id = author.identity.id

    def open(self, topics: Iterable[str], partner: bytes | None, salt: int) -> list[wire.Section]:
        """The first request. A partner needs our profile in order to choose entries for us."""
        sections = []
        for topic in topics:
            cache = self._caches.open(topic)
            section = self._section(topic, cache, partner)
            section.want = self._want(cache, salt)
            sections.append(section)
        return sections

    def introduce(self, section: wire.Section) -> None:
        """Add our own record unasked, if it is small enough to cost less than being asked."""
        own = self._author.volunteered(section.topic)
        if own and len(own.record.body or b"") <= 2 * delta.SMALL:
            section.parcels = [own.parcel(self._ages), *section.parcels]

    def swaps(self, message: wire.Message) -> dict[str, list[wire.Parcel]]:
        """The answers to wants for everything: others' records, before the message is taken in."""
        asked = [section.topic for section in message.sections if section.want == wire.EVERYTHING]
        if asked and message.broad:
            asked += [topic for topic in self._caches.by_topic if topic not in asked]
        return {topic: self._everything(topic) for topic in asked}

    def _everything(self, topic: str) -> list[wire.Parcel]:
        cache = self._caches.by_topic.get(topic)
        return self._offers.everything(cache) if cache else []

    def _with_own(self, own: Entry | None, others: list[wire.Parcel]) -> list[wire.Parcel]:
        return [own.parcel(self._ages), *others] if own else others

    def survey(self, request: wire.Message) -> list[wire.Section]:
        """The answer to a program that only reads, and so passes nothing on."""
        return [
            wire.Section(topic, parcels=self._with_own(self._author.volunteered(topic), others))
            for topic, others in self.swaps(request).items()
        ]

    def respond(
        self,
        message: wire.Message,
        partner: bytes,
        swaps: Mapping[str, list[wire.Parcel]],
        *,
        answering: bool,
    ) -> list[wire.Section]:
        """The sections of an answer or a next request."""
        opening = answering and message.step == State.OPENING
        addressed = self._is_addressed(message)
        doubted = self.doubted(message)
        sections = []
        for theirs in self._heard(message, opening):
            if (cache := self._caches.peek(theirs.topic)) is None:
                continue
            section = self._section(theirs.topic, cache, partner)
            if theirs.topic in swaps:
                own = None if doubted else self._author.volunteered(theirs.topic)
                section.parcels = self._with_own(own, swaps[theirs.topic])
            else:
                offered = self._offers.to(cache, theirs, partner, message.salt, answering)
                section.parcels, section.notices = offered.parcels, offered.notices
                if theirs.topic in doubted:  # ask for that version, to see what it says
                    offered.notices.append(wire.Notice(self._own_id[: wire.SHORT_ID]))
                elif not addressed:
                    self._introduce_if_lacking(section, theirs, message.salt)
                elif not doubted:
                    self._update(section, theirs.yours, cache, message.salt)
            if opening:
                section.want = self._want(cache, message.salt)
            if answering or self._is_worth_a_request(section, theirs, cache, partner):
                sections.append(section)
        return sections

    def _is_addressed(self, message: wire.Message) -> bool:
        """Only then is each section's `yours` about a record of ours."""
        return message.to == self._own_id[: wire.TINY_ID]

    def check_own(self, message: wire.Message) -> None:
        """Let the author know if the sender has nothing of ours that we did not sign."""
        if self._is_addressed(message) and not self.doubted(message):
            # Where caches are full, a holder may have missed an edit, so one's word is too little.
            held = (s.topic for s in message.sections if s.yours and not self._is_full(s.topic))
            self._author.reassure(held, opening=message.step == State.OPENING)

    def _is_full(self, topic: str) -> bool:
        cache = self._caches.by_topic.get(topic)
        return cache is not None and bool(cache.bars)

    def doubted(self, message: wire.Message) -> list[str]:
        """The topics in which the sender claims a version of ours that we did not sign."""
        if not self._is_addressed(message):
            return []
        return [s.topic for s in message.sections if self._author.doubts(s.topic, s.yours)]

    def confirms(self, message: wire.Message) -> bool:
        """Whether the sender has stored every withdrawal of ours, or has let it expire."""
        if message.unsaved or not self._is_addressed(message):
            return False
        own = [entry for entry in self._author.entries.values() if entry.withdrawn]
        if not own:
            return False
        held = {s.topic: s.yours.version for s in message.sections if s.yours}
        return all(
            held.get(entry.record.topic) == entry.record.version
            or (entry.expired(self._ages.now) and entry.record.topic not in held)
            for entry in own
        )

    def _heard(self, message: wire.Message, opening: bool) -> list[wire.Section]:
        """Its sections. A topic that a broad opening leaves out is one that the sender lacks."""
        sections = list(message.sections)
        if opening and message.broad:
            named = {section.topic for section in sections}
            lacking = [topic for topic in self._caches.by_topic if topic not in named]
            sections += [wire.Section(topic, want=wire.Want()) for topic in lacking]
        return sections

    def _section(self, topic: str, cache: Swarmix, partner: bytes | None) -> wire.Section:
        own, known = self._author.shown(topic), cache.known(partner) if partner else None
        yours = known.record.notice if known else None
        if yours:
            yours.author = b""  # the addressee
        return wire.Section(topic, own.record.version if own else 0, yours)

    def _want(self, cache: Swarmix, salt: int) -> wire.Want:
        digest = cache.index.digest(salt)
        if self.seeks_timely:
            return wire.Want(digest, cache.bars, self._measure, cache.day)
        return wire.Want(digest, cache.bars[:1], self._measure)

    def _introduce_if_lacking(self, section: wire.Section, theirs: wire.Section, salt: int) -> None:
        """The caller did not know who would answer, but its digest shows whether it holds us."""
        own, digest = self._author.shown(section.topic), theirs.want.digest if theirs.want else None
        if own and digest is not None and Index([own], []).compare(digest, salt).lacking[0]:
            self.introduce(section)

    def _update(
        self, section: wire.Section, theirs: wire.Notice | None, cache: Swarmix, salt: int
    ) -> None:
        """Bring the partner's copy of our own record up to date."""
        own = self._author.volunteered(section.topic)
        if own and (theirs is None or theirs.rank < own.record.rank):
            section.parcels = [own.parcel(self._ages, theirs=theirs), *section.parcels]
            if theirs is None and not own.withdrawn:  # only now can it choose for us
                section.want = self._want(cache, salt)

    def _is_worth_a_request(
        self, section: wire.Section, theirs: wire.Section, cache: Swarmix, partner: bytes
    ) -> bool:
        """It brings something, asks for something, or confirms the partner's withdrawal."""
        if section.parcels or section.notices:
            return True
        known = cache.known(partner)
        if known is None:
            return theirs.mine > 0
        just_withdrawn = known.withdrawn and any(
            parcel.head == known.record.head for parcel in theirs.parcels
        )
        return just_withdrawn or theirs.mine > known.record.version
