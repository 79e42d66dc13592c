"""One peer's state: the owner, the node and the store, kept in step.

A change goes one way: worked out and stored on the writer's thread, then handed to the node.
"""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from random import Random
from typing import NamedTuple, TypeVar

from peer.errors import InputError, RefusedError, StorageError
from peer.gossip.anti_entropy import Edition, split
from peer.gossip.node import encode_shared
from peer.gossip.paper import make_node
from peer.gossip.partners import Partner
from peer.gossip.settings import Settings
from peer.items.catalog import Catalog
from peer.items.domains import FILMS
from peer.members.identity import Identity
from peer.members.membership import Membership
from peer.ratings.edit import RESUME, Edit, under
from peer.ratings.owner import Owner
from peer.recommend.communities import Communities, Community
from peer.service.advice import Advice
from peer.service.edition import Content
from peer.store.owner import prepare, read_owner, write_edit
from peer.store.store import EntryRow, Store

T = TypeVar("T")

SAVE_DELAY = 15.0  # seconds: the most gossip that a kill can cost

log = logging.getLogger("swarmix")


class _Acquaintances(NamedTuple):
    answered: list[tuple[str, bool]]
    lost: list[tuple[str, bool]]


def first_facts() -> dict[str, object]:
    """What a new peer starts with: a key, and a swarm of its own."""
    secret = secrets.token_bytes(32)
    return {"secret": secret, "membership": Membership.founded(Identity(secret))}


class Peer:
    def __init__(self, store: Store, settings: Settings, rng: Random) -> None:
        self.store = store
        self.membership = store.required("membership", Membership)
        identity = Identity(store.required("secret", bytes))
        self.node = node = make_node(identity, settings, rng, self.membership.swarm.founder)
        self.communities: Communities | None = None
        self.has_left = False
        self.stirred = asyncio.Event()  # the node has something to say before its next cycle
        catalog = Catalog()
        if stored := store.fact("edition", tuple[bytes, bytes]):
            node.anti_entropy.absorb([Edition(stored[0], split(stored[1]))])
            catalog, self.communities = Content.decode(stored[1])
        self.edition = node.anti_entropy.number  # the one in use; the node's may be newer
        now = time.time()
        self.owner = read_owner(store, {FILMS: catalog}, now)
        own = store.fact("own", EntryRow)
        node.restore(own.entry() if own else node.own, *store.entries(), now)
        node.share(self.owner.shelf(FILMS).shared, now)
        node.partners.befriend(self.membership.buddies)
        answered, lost = store.fact("acquaintances", _Acquaintances) or ([], [])
        node.partners.answered.extend(Partner(*known) for known in answered)
        node.partners.lost.extend(Partner(*known) for known in lost)
        self._writer = ThreadPoolExecutor(1, "swarmix-writer")
        self._turn = asyncio.Lock()
        self._storing = threading.Lock()
        self._closed = False
        self._met = has_met(store)
        self._unsaved: str | None = None  # why gossip could not be stored
        self._unread: str | None = None  # why the newest edition could not be used
        self._advice: tuple[int, Advice] | None = None
        self._saved: tuple[int, bytes, bool] = (-1, b"", False)
        self._reminder: asyncio.TimerHandle | None = None
        self._community: tuple[Owner | None, Community | None] = None, None
        self._keeping: asyncio.Task[None] | None = None

    @property
    def is_founder(self) -> bool:
        return self.membership.swarm.founder == self.node.identity.key

    @property
    def problem(self) -> str | None:
        return self._unsaved or self._unread

    @property
    def has_met(self) -> bool:
        """Whether others in this swarm may hold the profile, having answered or called."""
        node = self.node
        self._met |= bool(node.swarmix.cache or node.partners.answered or node.incoming)
        return self._met

    @property
    def advice(self) -> Advice:
        swarmix = self.node.swarmix
        if self._advice is None or self._advice[0] != swarmix.revision:
            cache, settings = list(swarmix.cache.values()), self.node.settings
            advice = Advice(
                self.owner.shelf(FILMS), cache, self.communities, settings, swarmix.similarity
            )
            self._advice = swarmix.revision, advice
            self._keep_now()  # what the owner has seen should outlast a kill
        return self._advice[1]

    async def community(self) -> Community | None:
        owner, known = self.owner, self.communities
        if known and self._community[0] is not owner:
            self._community = (
                owner,
                await asyncio.to_thread(lambda: known.community_of(owner.shelf(FILMS).taste)),
            )
        return self._community[1]

    async def _write(self, work: Callable[[], T]) -> T:
        self._check_open()
        return await asyncio.get_running_loop().run_in_executor(self._writer, work)

    def _store(self, write: Callable[[], None]) -> None:
        """The one part of the writer's work that closing waits for."""
        with self._storing:
            self._check_open()
            write()

    def _check_open(self) -> None:
        if self._closed:
            raise StorageError("The peer has stopped, so this change was not made.")

    async def edit(self, plan: Callable[[Owner], Edit]) -> None:
        """Make a change durable, then visible. `plan` runs off the event loop."""

        async def in_turn() -> None:
            async with self._turn:
                self._adopt(await self._write(lambda: self._commit(plan(self.owner))))

        # A caller that gives up must not leave the disk ahead of the memory.
        await asyncio.shield(in_turn())

    def _commit(self, edit: Edit) -> Owner:
        old = self.owner
        edit, owner = prepare(edit, old, time.time())
        if owner is not old:
            encode_shared(owner.shelf(FILMS).shared)
        self._store(partial(write_edit, self.store, edit, old, owner))
        return owner

    def _adopt(self, owner: Owner) -> None:
        if owner is self.owner:
            return
        self.owner, self._advice = owner, None
        before = self.node.own
        self.node.share(owner.shelf(FILMS).shared, time.time())
        if self.node.own is not before:
            self.stirred.set()
            self._keep_now()

    async def set_buddies(self, buddies: list[str]) -> None:
        membership = self.membership._replace(buddies=buddies)
        await self.edit(lambda _: Edit(facts={"membership": membership}))
        self.membership = membership
        self.node.partners.buddies.clear()
        self.node.partners.befriend(buddies)
        self.stirred.set()

    async def publish(self, content: Content) -> Edition:
        """Sign a new edition. The catalog only grows, and no id changes its meaning."""
        if not self.is_founder:
            raise InputError("Only the peer that founded the swarm can publish.")

        def prepare() -> bytes:
            catalog = self.owner.shelf(FILMS).catalog.extended(content.catalog)
            return Content(catalog, content.communities or self.communities).encode()

        async with self._turn:
            encoded = await self._write(prepare)
            number = max(self.node.anti_entropy.number + 1, int(time.time()))
            edition = Edition.sign(self.node.identity, number, encoded)
            await self._take_up(edition)
            self.node.anti_entropy.absorb([edition])
        self.stirred.set()
        return edition

    async def _take_up(self, edition: Edition) -> None:
        def work() -> tuple[Owner, Communities | None]:
            catalog, communities = Content.decode(edition.content)
            facts = {"edition": (edition.signed, edition.content)}
            return self._commit(
                replace(under(self.owner, FILMS, catalog), facts=facts)
            ), communities

        owner, self.communities = await self._write(work)
        self.edition, self._unread = edition.number, None
        self._adopt(owner)

    def keep(self) -> None:
        """Note that gossip may have changed something. It is stored in a while, many at a time."""
        if self.edition < self.node.anti_entropy.number or self.has_met != self._saved[2]:
            self._keep_now()
        elif self._reminder is None and self._is_unsaved():
            self._reminder = asyncio.get_running_loop().call_later(SAVE_DELAY, self._keep_now)

    def _keep_now(self) -> None:
        if self._reminder:
            self._reminder.cancel()
            self._reminder = None
        idle = self._keeping is None or self._keeping.done()
        if idle and not self._closed and self._is_unsaved():
            self._keeping = asyncio.create_task(self._keep())

    def _gossip_state(self) -> tuple[int, bytes, bool]:
        node = self.node
        return node.swarmix.revision, node.own.item.heartbeat, self.has_met

    def _is_unsaved(self) -> bool:
        return self._saved != self._gossip_state() or self.edition < self.node.anti_entropy.number

    async def _keep(self) -> None:
        try:
            while self._is_unsaved():
                state = self._gossip_state()
                await self._write(partial(self._store, self._gossip_writer()))
                self._saved = state
                await self._read_edition()
            self._unsaved = None
        except StorageError as error:
            if self._unsaved != str(error):
                log.error("%s", error)
            self._unsaved = str(error)

    async def _read_edition(self) -> None:
        async with self._turn:
            edition = self.node.anti_entropy.edition
            if edition and self.edition < edition.number:
                try:
                    await self._take_up(edition)
                except (RefusedError, InputError) as error:
                    self.edition = edition.number
                    advice = ". Upgrade Swarmix." * isinstance(error, RefusedError)
                    self._unread = f"Cannot use the founder's new edition: {error}{advice}"
                    log.error("%s", self._unread)

    def _gossip_writer(self) -> Callable[[], None]:
        """What stores the node as it is now, from any thread."""
        node = self.node
        rows = {owner: EntryRow.of(entry, False) for owner, entry in node.swarmix.cache.items()}
        rows |= {owner: EntryRow.of(entry, True) for owner, entry in node.swarmix.retired.items()}
        known = [[p[:2] for p in kind] for kind in (node.partners.answered, node.partners.lost)]
        facts: dict[str, object] = {"acquaintances": known, "met": self.has_met}
        if node.own.item.heartbeat != self._saved[1]:
            facts["own"] = EntryRow.of(node.own, False)
        return partial(self.store.write_gossip, rows, facts)

    def close(self) -> None:
        """Wait for a commit that has begun, but not for one that is still being worked out."""
        with self._storing:
            self._closed = True
        self._writer.shutdown(wait=False)
        for pending in (self._reminder, self._keeping):
            if pending:
                pending.cancel()
        if self._saved != self._gossip_state():
            try:
                self._gossip_writer()()
            except StorageError as error:
                log.error("%s", error)


def has_met(store: Store) -> bool:
    """`Peer.has_met`, as it last was."""
    return bool(store.fact("met", bool))


def move_out(store: Store, membership: Membership, **facts: object) -> None:
    """Forget the swarm for another. The owner's ratings stay, with the titles that they had."""
    store.entries()
    store.write_gossip({}, {"acquaintances": None})
    store.write({"membership": membership, "edition": None, "met": False, RESUME: False, **facts})
