"""One peer: the owner and the node, kept in step with each other and with the store.

The owner's change is worked out and stored on the writer's thread, and only then shown to the
node. The node's changes come back as events, which `react` acts on.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from random import Random

from peer.errors import InputError, StorageError
from peer.gossip import events
from peer.gossip.anti_entropy import Edition
from peer.gossip.paper import make_node
from peer.gossip.settings import Settings
from peer.items.domains import FILMS
from peer.members.decrees import Ruling, vouching
from peer.members.identity import Identity
from peer.members.membership import Membership
from peer.ratings.edit import Edit
from peer.ratings.owner import Owner
from peer.service import rivals
from peer.service.acquaintances import Acquaintances
from peer.service.adviser import Adviser
from peer.service.edition import Content, Editions
from peer.service.keeper import Keeper
from peer.service.problems import Problems
from peer.service.publisher import Publisher
from peer.service.saver import Saver
from peer.service.writer import Writer
from peer.store import gossip
from peer.store.owner import read_owner
from peer.store.store import Store


class Confirmations(asyncio.Event):
    """The members who have stored the owner's withdrawals. It is set once there is one."""

    def __init__(self) -> None:
        super().__init__()
        self.members: set[bytes] = set()

    def add(self, member: bytes) -> None:
        self.members.add(member)
        self.set()

    def clear(self) -> None:
        self.members.clear()
        super().clear()


class Peer:
    def __init__(self, store: Store, settings: Settings, rng: Random) -> None:
        self.store = store
        self.membership = store.required("membership", Membership)
        identity = Identity(store.required("secret", bytes))
        self.node = node = make_node(identity, self.membership, settings, rng)
        self.problems = Problems()
        self.wake = asyncio.Event()  # the node has something to say before its next cycle
        self.confirmed = Confirmations()
        self.has_left = False
        self.has_mailbox = False
        self.last_letter = 0.0  # when another member last wrote to the mailbox
        self.writer = Writer()
        self.saver = Saver(node, store, self.writer, self.problems)
        self._yielding = False
        self._tasks: set[asyncio.Task[None]] = set()

        self.acquaintances = Acquaintances(node, store, self.writer)
        gossip.restore(node, store)
        node.partners.befriend(self.membership.buddies)
        self.editions = Editions(node, store)
        owner = read_owner(store, self.editions.load(), time.time())
        self._keeper = keeper = Keeper(owner, store, self.writer, self._follow)
        self._publisher = Publisher(node, self.editions, keeper, store, self.writer, self.problems)
        self.advice = Adviser(node, self.editions, self.owner, self.acquaintances)

    @property
    def domains(self) -> list[str]:
        """All in which the owner, an edition or a neighbour has anything, the usual one first."""
        held = [domain for domain in self.node.domains if self.node.cache(domain)]
        return list(
            dict.fromkeys(
                [self.advice.usual_domain, *self.owner.domains, *self.editions.versions, *held]
            )
        )

    def begin(self) -> None:
        """Give the node the owner's ratings, once it knows its address and name."""
        if self.owner.shared:
            self.node.set_leaving(False, time.time())
            self.confirmed.clear()
        self.node.share(self.owner.shared, time.time())
        self.react()

    def react(self) -> None:
        """Act on what the node has to tell. Call it after anything that may change the node."""
        self.acquaintances.revoke_spent_invites()
        for event in self.node.take_events():
            match event:
                case events.Changed():
                    self.advice.forget_answers()
                    self.saver.note_change(urgent=False)
                case events.MustStore():
                    self.advice.forget_answers()
                    self.saver.note_change(urgent=True)
                case events.Hasten():
                    self.wake.set()
                case events.Confirmed(member):
                    self.confirmed.add(member)
                case events.SimilarityFailed(message):
                    self.problems.report("similarity", f"{message} Such pairs count as 0.")
                case events.EditionArrived(domain):
                    self._meanwhile(self._publisher.read_arrived(domain))
                case events.Decreed():
                    self._meanwhile(self._publisher.take_over())
        if self.node.author.has_yielded and not self._yielding:
            self._yielding = True
            self._meanwhile(self._yield_again())

    async def _yield_again(self) -> None:
        """`keep swarm` also holds for the domains whose rival comes later."""
        with suppress(InputError, StorageError):  # the conflict then stays, for the owner
            await rivals.choose(self, "swarm")
            self._yielding = False

    def _meanwhile(self, job: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    # The owner's changes

    @property
    def owner(self) -> Owner:
        return self._keeper.owner

    async def edit(self, plan: Callable[[Owner], Edit]) -> None:
        await self._keeper.edit(plan)

    def _follow(self, owner: Owner) -> None:
        self.advice.follow(owner)
        self.begin()

    async def publish(self, content: Content, domain: str = FILMS) -> Edition:
        edition = await self._publisher.publish(content, domain)
        self.wake.set()
        return edition

    async def set_buddies(self, buddies: tuple[str, ...]) -> None:
        membership = self.membership._replace(buddies=buddies)
        await self.edit(lambda _: Edit(facts={"membership": membership}))
        self.membership = membership
        self.node.partners.buddies.clear()
        self.node.partners.befriend(buddies)
        self.wake.set()

    # Decrees

    def check_may_remove(self) -> None:
        if self.node.swarm.entry == "name":
            raise InputError(
                "Anyone who knows an open swarm's name can join, so it removes nobody."
            )
        if not self.node.is_admin:
            raise InputError(
                "Only the founder or an admin can do that. `swarmix trust` needs none."
            )

    async def decree(self, ruling: Ruling) -> None:
        chains = [self.node.gate.chain, *self.node.caches.chains().values()]
        self.node.decree(vouching(ruling, chains), time.time())
        self.react()
        if not await self.saver.flush():
            raise StorageError(f"It is in force, but not yet stored. {self.problems.get('store')}")

    def close(self) -> None:
        self.writer.close()
        for task in self._tasks:
            task.cancel()
        self.saver.close()
