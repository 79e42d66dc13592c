"""Newscast keeps the freshest contacts: a small random view of the swarm.

It lets newcomers in, leads out of local optima and heals splits. Contacts are unsigned, since
dialling one is the proof: only a member can answer.
"""

from collections.abc import Iterable
from operator import attrgetter
from random import Random
from typing import NamedTuple

from peer.gossip.address import LOCAL, may_dial
from peer.gossip.ages import LIFETIME, Ages
from peer.gossip.gep3 import Gep3
from peer.gossip.wire import Contact

VIEW = 20
SENT = 8


class Sighting(NamedTuple):
    address: str
    born: float
    local: bool  # heard from this machine, so it may be a loopback address


class Newscast(Gep3[str, Sighting]):
    def __init__(self, rng: Random) -> None:
        super().__init__(VIEW, attrgetter("address"), attrgetter("born"))
        self._rng = rng

    def supersedes(self, new: Sighting, old: Sighting) -> bool:
        return new.born > old.born

    @property
    def thin(self) -> bool:
        return len(self.cache) < VIEW // 2

    def push(self, own_address: str, ages: Ages) -> list[Contact]:
        view = list(self.cache.values())
        chosen = self._rng.sample(view, min(len(view), SENT - 1))
        contacts = [Contact(seen.address, ages.age(seen.born)) for seen in chosen]
        return [Contact(own_address, 0), *contacts] if own_address else contacts

    def pull(self, contacts: Iterable[Contact], own_address: str, host: int, ages: Ages) -> None:
        local = host == LOCAL
        heard = [
            Sighting(contact.address, ages.born(contact.age), local)
            for contact in contacts
            if contact.address != own_address
            and contact.age < LIFETIME
            and may_dial(contact.address, local=local)
        ]
        if heard:
            self.absorb(heard[:SENT])  # so that one message cannot replace the view

    def shift(self, seconds: float) -> None:
        self.cache = {a: seen._replace(born=seen.born + seconds) for a, seen in self.cache.items()}

    def forget(self, address: str) -> None:
        self.cache.pop(address, None)
