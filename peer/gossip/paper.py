"""The protocol as the paper gives it: swap whole caches with a random neighbour."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random

from peer.gossip import wire
from peer.gossip.dialogue import Dialogue
from peer.gossip.entry import Entry
from peer.gossip.node import Node
from peer.gossip.partners import RandomPartners
from peer.gossip.record import Read
from peer.gossip.settings import Settings
from peer.gossip.swarmix import Swarmix
from peer.members.identity import Identity
from peer.members.membership import Membership


class PaperSwarmix(Swarmix):
    def _within_quota(self, ranked: list[Entry]) -> tuple[list[Entry], list[Entry]]:
        return ranked, []

    def supersedes(self, new: Entry, old: Entry) -> bool:
        """The more similar version stays. The paper has no withdrawals, but owners do."""
        if new.withdrawn or old.record.former or new.similarity == old.similarity:
            return super().supersedes(new, old)
        return new.similarity > old.similarity

    def is_news(self, entry: Entry) -> bool:
        held = self.cache.get(entry.author)
        if held and held.record.body_hash != entry.record.body_hash:
            return True  # older or newer: `supersedes` decides
        return super().is_news(entry)

    def _reference_day(self) -> int | None:
        return None  # similarity is the only utility


class PaperDialogue(Dialogue):
    _withheld: frozenset[str] = frozenset()  # the topics that the last opening had no record for

    def open(self, topics: Iterable[str], partner: bytes | None, salt: int) -> list[wire.Section]:
        sections = super().open(topics, partner, salt)
        for section in sections:
            own = self._author.volunteered(section.topic)
            section.parcels = self._with_own(own, self._everything(section.topic))
        self._withheld = frozenset(
            section.topic for section in sections if not self._author.volunteered(section.topic)
        )
        return sections

    def introduce(self, section: wire.Section) -> None:
        """Our own record is among everything."""

    def respond(
        self,
        message: wire.Message,
        partner: bytes,
        swaps: Mapping[str, list[wire.Parcel]],
        *,
        answering: bool,
    ) -> list[wire.Section]:
        """The caller has said everything in its first request, unless it had to check first."""
        if answering:
            return super().respond(message, partner, swaps, answering=True)
        withheld, self._withheld = sorted(self._withheld), frozenset()
        owed = (
            [] if self.doubted(message) else filter(None, map(self._author.volunteered, withheld))
        )
        return [
            wire.Section(own.record.topic, own.record.version, parcels=[own.parcel(self._ages)])
            for own in owed
        ]

    def _want(self, cache: Swarmix, salt: int) -> wire.Want:
        return wire.EVERYTHING


class PaperNode(Node):
    swarmix_type = PaperSwarmix
    partners_type = RandomPartners
    dialogue_type = PaperDialogue
    swaps_caches = True  # and keeps no routes: with no quota, they would only add to its bytes

    @property
    def hurried(self) -> bool:
        return False

    @property
    def behind_nat(self) -> bool:
        return False

    def contacts(self) -> Sequence[wire.Contact]:
        return ()


def make_node(
    identity: Identity,
    membership: Membership,
    settings: Settings,
    rng: Random,
    read: Read | None = None,
) -> Node:
    kind = PaperNode if settings.protocol == "paper" else Node
    return kind(identity, membership, settings, rng, read)
