"""One peer's state: the owner, the node and the store, kept in step.

A change goes one way: worked out and stored on the writer's thread, then handed to the node.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple, TypeVar

from peer import limits
from peer.errors import InputError, RefusedError, StorageError
from peer.gossip.anti_entropy import Edition, split
from peer.gossip.identity import Identity
from peer.gossip.node import encode_shared
from peer.gossip.paper import make_node
from peer.gossip.partners import Partner
from peer.gossip.settings import Settings
from peer.ratings.catalog import Catalog
from peer.ratings.interest import MAX_VISITS, Visit, interest
from peer.ratings.marks import Changes
from peer.ratings.matching import reconcile
from peer.ratings.owner import Owner, Preferences
from peer.recommend.communities import Communities, Community
from peer.service.advice import Advice
from peer.service.edition import Content
from peer.service.membership import Membership
from peer.service.store import EntryRow, Store

T = TypeVar("T")

SAVE_DELAY = 15.0  # seconds: the most gossip that a kill can cost

log = logging.getLogger("swarmix")


@dataclass(frozen=True)
class Edit:
    """One change to the owner's side, applied whole or not at all."""

    changes: Changes = field(default_factory=dict)
    visits: Sequence[Visit] = ()
    clear_visits: bool = False
    preferences: Preferences | None = None
    catalog: Catalog | None = None
    facts: Mapping[str, object] = field(default_factory=dict)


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
        self.problem: str | None = None  # with storing gossip, or reading an edition
        self.farewell: Preferences | None = None  # once it has left: the owner's, for next time
        self.stirred = asyncio.Event()  # the node has something to say before its next cycle
        catalog = Catalog()
        if stored := store.fact("edition", tuple[bytes, bytes]):
            node.anti_entropy.absorb([Edition(stored[0], split(stored[1]))])
            catalog, self.communities = Content.decode(stored[1])
        self.edition = node.anti_entropy.number  # the one in use; the node's may be newer
        now, visits = time.time(), tuple(store.visits())
        preferences = store.fact("preferences", Preferences) or Preferences()
        self.owner = Owner(store.marks(), visits, interest(visits, now), preferences, catalog)
        own = store.fact("own", EntryRow)
        node.restore(own.entry() if own else node.own, *store.entries(), now)
        node.share(self.owner.shared, now)
        node.partners.befriend(self.membership.buddies)
        answered, lost = store.fact("acquaintances", _Acquaintances) or ([], [])
        node.partners.answered.extend(Partner(*known) for known in answered)
        node.partners.lost.extend(Partner(*known) for known in lost)
        self._writer = ThreadPoolExecutor(1, "swarmix-writer")
        self._turn = asyncio.Lock()
        self._advice: tuple[int, Advice] | None = None
        self._saved: tuple[int, bytes, bool] = (-1, b"", False)
        self._reminder: asyncio.TimerHandle | None = None
        self._community: tuple[Owner | None, Community | None] = None, None
        self._keeping: asyncio.Task[None] | None = None

    @property
    def is_founder(self) -> bool:
        return self.membership.swarm.founder == self.node.identity.key

    @property
    def advice(self) -> Advice:
        swarmix = self.node.swarmix
        if self._advice is None or self._advice[0] != swarmix.revision:
            cache, settings = list(swarmix.cache.values()), self.node.settings
            advice = Advice(self.owner, cache, self.communities, settings, swarmix.similarity)
            self._advice = swarmix.revision, advice
            self._keep_now()  # what the owner has seen should outlast a kill
        return self._advice[1]

    async def community(self) -> Community | None:
        owner, known = self.owner, self.communities
        if known and self._community[0] is not owner:
            self._community = (
                owner,
                await asyncio.to_thread(lambda: known.community_of(owner.taste)),
            )
        return self._community[1]

    async def _write(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._writer, work)

    async def edit(self, plan: Callable[[Owner], Edit]) -> None:
        """Make a change durable, then visible. `plan` runs off the event loop."""

        async def in_turn() -> None:
            async with self._turn:
                self._adopt(await self._write(lambda: self._commit(plan(self.owner))))

        # A caller that gives up must not leave the disk ahead of the memory.
        await asyncio.shield(in_turn())

    def _commit(self, edit: Edit) -> Owner:
        old = self.owner
        marks = {item: mark for item, mark in {**old.marks, **edit.changes}.items() if mark}
        owner = replace(old, marks=marks, preferences=edit.preferences or old.preferences)
        if edit.catalog is not None:
            owner = replace(owner, catalog=edit.catalog)
        if edit.visits or edit.clear_visits:
            visits = tuple(
                dict.fromkeys([*(() if edit.clear_visits else old.visits), *edit.visits])
            )
            if len(visits) > MAX_VISITS:
                raise InputError(f"The log holds at most {MAX_VISITS:,} events. Clear it first.")
            owner = replace(owner, visits=visits, interest=interest(visits, time.time()))
        if len(owner.known) > limits.MAX_RATINGS:
            raise InputError(f"A peer holds at most {limits.MAX_RATINGS:,} rated or marked items.")
        encode_shared(owner.shared)
        facts = {**edit.facts, **({"preferences": edit.preferences} if edit.preferences else {})}
        self.store.write(facts, edit.changes, edit.visits, clear_visits=edit.clear_visits)
        return owner

    def _adopt(self, owner: Owner) -> None:
        self.owner, self._advice = owner, None
        before = self.node.own
        self.node.share(owner.shared, time.time())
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
            catalog = self.owner.catalog.extended(content.catalog)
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
            changes = reconcile(self.owner.marks, catalog)
            facts = {"edition": (edition.signed, edition.content)}
            return self._commit(Edit(changes, catalog=catalog, facts=facts)), communities

        owner, self.communities = await self._write(work)
        self.edition = edition.number
        self._adopt(owner)

    def keep(self) -> None:
        """Note that gossip may have changed something. It is stored in a while, many at a time."""
        if self.edition < self.node.anti_entropy.number:
            self._keep_now()
        elif self._reminder is None and self._is_unsaved():
            self._reminder = asyncio.get_running_loop().call_later(SAVE_DELAY, self._keep_now)

    def _keep_now(self) -> None:
        if self._reminder:
            self._reminder.cancel()
            self._reminder = None
        if (self._keeping is None or self._keeping.done()) and self._is_unsaved():
            self._keeping = asyncio.create_task(self._keep())

    def _gossip_state(self) -> tuple[int, bytes, bool]:
        node = self.node
        return node.swarmix.revision, node.own.item.heartbeat, bool(node.partners.answered)

    def _is_unsaved(self) -> bool:
        return self._saved != self._gossip_state() or self.edition < self.node.anti_entropy.number

    async def _keep(self) -> None:
        try:
            while self._is_unsaved():
                await self._save_gossip()
                await self._read_edition()
            self.problem = None
        except StorageError as error:
            if self.problem != str(error):
                log.error("%s", error)
            self.problem = str(error)

    async def _read_edition(self) -> None:
        async with self._turn:
            edition = self.node.anti_entropy.edition
            if edition and self.edition < edition.number:
                try:
                    await self._take_up(edition)
                except (RefusedError, InputError) as error:
                    self.edition = edition.number
                    log.error("Cannot use the founder's new edition (%s). Upgrade Swarmix.", error)

    async def _save_gossip(self) -> None:
        node, state = self.node, self._gossip_state()
        rows = {owner: EntryRow.of(entry, False) for owner, entry in node.swarmix.cache.items()}
        rows |= {owner: EntryRow.of(entry, True) for owner, entry in node.swarmix.retired.items()}
        known = [[p[:2] for p in kind] for kind in (node.partners.answered, node.partners.lost)]
        facts: dict[str, object] = {"acquaintances": known}
        if state[1] != self._saved[1]:
            facts["own"] = EntryRow.of(node.own, False)
        await self._write(lambda: self.store.write_gossip(rows, facts))
        self._saved = state

    async def close(self) -> None:
        self._keep_now()
        if self._keeping:
            await self._keeping
        await self._write(lambda: None)  # whatever was handed to the writer is done
        self._writer.shutdown()


def move_out(store: Store, membership: Membership, **facts: object) -> None:
    """Forget the swarm for another. The owner's ratings stay, with the titles that they had."""
    store.entries()
    store.write_gossip({}, {"acquaintances": None})
    store.write({"membership": membership, "edition": None, **facts})
