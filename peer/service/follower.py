"""Reads the feeds that the owner follows, a few times a day, as ordinary imports."""

import asyncio
import dataclasses
import random
import time
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from peer import limits
from peer.errors import InputError, NotFoundError, StorageError
from peer.imports.report import Report
from peer.ratings.edit import Edit
from peer.ratings.owner import Owner
from peer.service.peer import Peer
from peer.transport import feeds

PERIOD = 6 * 3600.0
LONGEST_WAIT = 48 * 3600.0  # however often a feed has failed
GLANCE = 60.0  # seconds between looks at the clock, since timers stand still while a laptop sleeps
_FACT = "feeds"


class Feed(Struct, frozen=True):
    url: str
    private: bool = False
    conditions: dict[str, str] = {}
    known: list[bytes] = []  # fingerprints of the entries that were imported
    last_read: float | None = None
    next_read: float = 0.0
    failures: int = 0  # in a row
    problem: str | None = None


class Follower:
    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._turn = asyncio.Lock()
        self._following = asyncio.Event()
        self.feeds: dict[str, Feed] = {}
        self._adopt({feed.url: feed for feed in peer.store.fact(_FACT, list[Feed]) or []})

    async def run(self) -> None:
        while await self._following.wait():
            for url in list(self.feeds):
                async with self._turn:
                    feed = self.feeds.get(url)
                    # A read that lies too far ahead shows that the clock was set back.
                    if feed and not 0 < feed.next_read - time.time() < 2 * LONGEST_WAIT:
                        try:
                            await self._read(feed)
                        except (InputError, StorageError) as error:
                            await self._note_failure(feed, error)
            await asyncio.sleep(GLANCE)

    async def follow(self, address: str, private: bool | None) -> tuple[Feed, Report | None]:
        """Read it now. A new feed is refused unless it works, or its failure may pass."""
        urls = feeds.addresses(address)
        async with self._turn:
            followed = [self.feeds[url] for url in urls if url in self.feeds]
            if not followed and len(self.feeds) >= limits.MAX_FEEDS:
                raise InputError(f"A peer follows at most {limits.MAX_FEEDS} feeds.")
            tried = []
            for feed in followed or map(Feed, urls):
                feed = feed if private is None else replace(feed, private=private)
                try:
                    report = await self._read(feed)
                except InputError as error:
                    tried.append((feed, error))
                else:
                    return self.feeds[feed.url], report
            for feed, failure in reversed(tried):
                if followed or (isinstance(failure, feeds.FetchError) and failure.may_pass):
                    await self._note_failure(feed, failure)
                    return self.feeds[feed.url], None
            raise InputError(f"Cannot follow {address}: {tried[0][1]}.")

    async def stop(self, address: str) -> None:
        """What was imported stays."""
        urls = feeds.addresses(address)
        async with self._turn:
            kept = {url: feed for url, feed in self.feeds.items() if url not in urls}
            if kept == self.feeds:
                raise NotFoundError(f"This peer does not follow {address}.")
            await self._store(kept)

    async def _read(self, feed: Feed) -> Report | None:
        from peer.imports.feed import news  # seldom needed, so not kept in memory
        from peer.imports.plan import plan_reading

        body, conditions = await feeds.fetch(feed.url, feed.conditions)
        now = time.time()
        feed = replace(feed, conditions=conditions, last_read=now, failures=0, problem=None)
        feed = replace(feed, next_read=_after(PERIOD))
        if body is None:
            await self._store(self.feeds | {feed.url: feed})
            return None
        reading, known = await asyncio.to_thread(news, body, feed.known)
        after = self.feeds | {feed.url: replace(feed, known=known)}
        reports = []

        def edit(owner: Owner) -> Edit:
            plan = plan_reading(reading, owner, now, feed.url, private=feed.private)
            reports.append(plan.report)
            facts = {**plan.edit.facts, _FACT: list(after.values())}
            return dataclasses.replace(plan.edit, facts=facts)

        await self._peer.edit(edit)
        self._adopt(after)
        return reports[0]

    async def _note_failure(self, feed: Feed, error: Exception) -> None:
        asked = error.retry_after if isinstance(error, feeds.FetchError) else 0
        wait = min(max(PERIOD * 2 ** min(feed.failures, 10), asked), LONGEST_WAIT)
        feed = replace(feed, failures=feed.failures + 1, problem=str(error), next_read=_after(wait))
        self._adopt(self.feeds | {feed.url: feed})  # it backs off on a full disk too
        with suppress(StorageError):
            await self._store(self.feeds)

    async def _store(self, after: dict[str, Feed]) -> None:
        await self._peer.edit(lambda _: Edit(facts={_FACT: list(after.values())}))
        self._adopt(after)

    def _adopt(self, after: dict[str, Feed]) -> None:
        for url in self.feeds.keys() | after.keys():
            if url in after and (cause := after[url].problem):
                message = f"Cannot read the feed {url}: {cause}. It will be tried again later."
                self._peer.problems.report(f"feed {url}", message)
            else:
                self._peer.problems.solve(f"feed {url}")
        self.feeds = after
        if after:
            self._following.set()
        else:
            self._following.clear()


def _after(seconds: float) -> float:
    """A little later for each peer, so that those which start together do not ask together."""
    return time.time() + seconds * random.uniform(1, 1.1)
