"""One peer: the owner and the node, kept in step with each other and with the store.

The owner's change is worked out and stored on the writer's thread, and only then shown to the
node. The node's changes come back as events, which `react` acts on.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from random import Random

from peer.errors import InputError, RefusedError, StorageError
from peer.gossip import events
from peer.gossip.anti_entropy import Edition
from peer.gossip.paper import make_node
from peer.gossip.replica import encode_shared
from peer.gossip.settings import Settings
from peer.items.domains import FILMS
from peer.members.decrees import Ruling
from peer.members.identity import Identity
from peer.members.membership import Membership
from peer.ratings.edit import Edit, under
from peer.ratings.owner import Owner
from peer.service.acquaintances import Acquaintances
from peer.service.adviser import Adviser
from peer.service.edition import Content, Editions
from peer.service.problems import Problems
from peer.service.saver import Saver
from peer.service.writer import Writer
from peer.store import gossip
from peer.store.owner import prepare, read_owner, write_edit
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
        self.writer = Writer()
        self.saver = Saver(node, store, self.writer, self.problems)
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

        self.acquaintances = Acquaintances(node, store, self.writer)
        gossip.restore(node, store)
        node.partners.befriend(self.membership.buddies)
        self.editions = Editions(node, store)
        self.owner = read_owner(store, self.editions.load(), time.time())
        self.advice = Adviser(node, self.editions, self.owner, self.acquaintances)

    @property
    def is_founder(self) -> bool:
        return self.membership.swarm.founder == self.node.identity.key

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
                    self._meanwhile(self._read_edition(domain))
                case events.Decreed():
                    self._meanwhile(self._offer_editions())

    def _meanwhile(self, job: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    # The owner's changes

    async def edit(self, plan: Callable[[Owner], Edit]) -> None:
        """Make a change durable, then visible. `plan` runs off the event loop."""

        async def in_turn() -> None:
            async with self._turn:
                self._adopt(await self.writer.run(lambda: self._commit(plan(self.owner))))

        # A caller that gives up must not leave the disk ahead of the memory.
        await asyncio.shield(in_turn())

    def _commit(self, edit: Edit, along: Callable[[], None] = lambda: None) -> Owner:
        """`along` writes more in the same transaction."""
        old = self.owner
        edit, owner = prepare(edit, old, time.time())
        if owner is not old:
            for profile in owner.shared.values():
                encode_shared(profile)
        with self.writer.storing(), self.store.database.transaction("FULL"):
            write_edit(self.store, edit, old, owner)
            along()
        return owner

    def _adopt(self, owner: Owner) -> None:
        if owner is not self.owner:
            self.owner = owner
            self.advice.follow(owner)
            self.begin()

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
        self.node.decree(ruling, time.time())
        self.react()
        if not await self.saver.flush():
            raise StorageError(f"It is in force, but not yet stored. {self.problems.get('store')}")

    # Editions

    async def publish(self, content: Content, domain: str = FILMS) -> Edition:
        """Sign a new edition. The catalog only grows, and no id changes its meaning."""
        if not self.node.is_admin:
            raise InputError("Only the peer that founded the swarm, or an admin, can publish.")

        def extended() -> bytes:
            catalog = self.owner.shelf(domain).catalog.extended(content.catalog)
            return Content(
                catalog, content.communities or self.editions.communities.get(domain)
            ).encode()

        async with self._turn:
            edition = self.editions.sign(domain, await self.writer.run(extended), time.time())
            await self._take_up(edition)
            self.node.anti_entropy.absorb([edition])
        self.wake.set()
        return edition

    async def _read_edition(self, domain: str) -> None:
        async with self._turn:
            if (edition := self.node.anti_entropy.cache.get(domain)) is None:
                return
            try:
                await self._take_up(edition)
            except RefusedError:
                self.problems.report("edition", "The new edition cannot be read. Upgrade Swarmix.")
            except InputError as error:
                self.problems.report("edition", f"Cannot use the new edition: {error}")
            except StorageError as error:
                self.node.anti_entropy.cache.pop(domain, None)  # so that it is fetched again
                self.problems.report("edition", str(error))

    async def _offer_editions(self) -> None:
        """After a removal, the founder takes over what the removed admin had published."""
        if self.is_founder and self.editions.versions.keys() - self.node.anti_entropy.cache.keys():
            with suppress(StorageError):
                self.editions.offer(await self.writer.store(self.store.editions))

    async def _take_up(self, edition: Edition) -> None:
        def work() -> tuple[Owner, Content]:
            content = Content.decode(edition.content, edition.domain)
            edit = under(self.owner, edition.domain, content.catalog)
            return self._commit(edit, lambda: self.editions.write(edition)), content

        owner, content = await self.writer.run(work)
        self.editions.use(edition.domain, edition.version, content.communities)
        self.problems.solve("edition")
        self._adopt(owner)

    def close(self) -> None:
        self.writer.close()
        for task in self._tasks:
            task.cancel()
        self.saver.close()
