"""The protocol as the paper gives it: swap whole caches with a random neighbour."""

from collections.abc import Iterable
from random import Random

from peer.gossip import offer
from peer.gossip.entry import Entry, Item
from peer.gossip.node import Node
from peer.gossip.partners import Partner, RandomPartners
from peer.gossip.settings import Settings
from peer.gossip.swarmix import ReadItem, Swarmix
from peer.gossip.wire import EVERYTHING, Contact, Parcel, Want
from peer.members.identity import Identity


class PaperSwarmix(Swarmix):
    def supersedes(self, new: Entry, old: Entry) -> bool:
        """The more similar version stays. The paper has no withdrawals, but owners do."""
        if new.item.withdrawn or new.similarity == old.similarity:
            return super().supersedes(new, old)
        return new.similarity > old.similarity

    def is_news(self, entry: Entry) -> bool:
        held = self.cache.get(entry.item.id)
        if held and held.item.profile_hash != entry.item.profile_hash:
            return True  # older or newer: `supersedes` decides
        return super().is_news(entry)

    def quota(self, settings: Settings) -> int:
        return settings.cache

    def extend(self, route: Iterable[int], host: int) -> tuple[int, ...]:
        """With no quota to keep, relays would only add to the paper's bytes."""
        return super().extend(route, host)[:1]


class PaperNode(Node):
    swarmix_type = PaperSwarmix
    partners_type = RandomPartners

    @property
    def hurried(self) -> bool:
        return False

    @property
    def behind_nat(self) -> bool:
        return False

    def want(self, salt: int | None = None) -> Want:
        return EVERYTHING

    def introduce(self, partner: Partner, now: float) -> list[Parcel]:
        return offer.everything(self.swarmix, now)

    def pushes_later(self) -> bool:
        return False

    def contacts(self, now: float) -> list[Contact]:
        return []


def make_node(
    identity: Identity, settings: Settings, rng: Random, founder: bytes = b"", read: ReadItem = Item
) -> Node:
    kind = PaperNode if settings.protocol == "paper" else Node
    return kind(identity, settings, rng, founder, read)
