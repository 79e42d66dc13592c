"""The buddy bootstrap: each peer gets one user's ratings and a few buddies, and nothing else."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from bootstrap.buddies import buddy_graph
from bootstrap.cluster import capacity
from bootstrap.cluster.folder import Folder, Recipe
from bootstrap.cluster.host import ANY_PORT, Host, Order, Peers
from bootstrap.cluster.members import Caller, Member
from bootstrap.cluster.names import first_name
from bootstrap.cluster.page import serve_page
from bootstrap.cluster.processes import ThisMachine
from bootstrap.cluster.scheduler import workers_of
from bootstrap.cluster.tastes import tastes
from bootstrap.cluster.truth import Truth
from bootstrap.cluster.watcher import Watcher
from bootstrap.data import sample
from bootstrap.data.dataset import Dataset
from bootstrap.publishing import content_of
from bootstrap.seeding import seeding
from peer.errors import InputError
from peer.limits import MAX_NAME_LENGTH
from peer.members.membership import MAX_BUDDIES
from peer.recommend.similarity import resolve
from peer.service.options import Options


@dataclass(frozen=True)
class Plan:
    data: Dataset
    recipe: Recipe
    folder: Folder
    interval: float | None  # None for as short as the hosts keep up with
    publish: bool  # titles and communities
    visitor: bool  # one more peer, which is empty and keeps its token
    scheduler: str | None  # Dask's, whose workers then host the peers

    @classmethod
    def of(
        cls,
        data: Dataset,
        path: Path,
        interval: float | None = None,
        publish: bool = True,
        visitor: bool = False,
        scheduler: str | None = None,
        **options: Any,
    ) -> Plan:
        """Refuses what it can without the hosts, before anything is written or started."""
        if len(data.users) < 2:
            raise InputError(f"A swarm needs two users or more, and {data.name} has one.")
        Options(interval=interval).check()
        folder = Folder(path)
        recipe = folder.recipe(data, **options)
        resolve(recipe.settings.similarity)
        if scheduler is not None and folder.has_peers:
            raise InputError(
                f"The peers in {folder.path} cannot move to Dask's workers."
                " Leave --scheduler out to resume them, or use another --dir."
            )
        return cls(data, recipe, folder, interval, publish, visitor, scheduler)

    @property
    def size(self) -> int:
        return self.recipe.peers + self.visitor

    def user(self, number: int) -> str | None:
        """Whom a peer plays. The visitor plays nobody."""
        return self.data.users[number] if number < self.recipe.peers else None

    def name(self, number: int) -> str:
        user = self.user(number)
        if user is None:
            return "Visitor"
        if self.visitor and self.data.name == sample.NAME:
            return first_name(number)
        name = f"User {user}" if user.isdecimal() else user  # "5 liked it" would mean five people
        return "".join(filter(str.isprintable, name))[:MAX_NAME_LENGTH]

    def options(self, number: int, interval: float, *invites: str) -> Options:
        return Options(
            name=self.name(number),
            listen=ANY_PORT,
            api=ANY_PORT,
            interval=interval,
            buddies=invites,
            auth=number == self.recipe.peers,
            **asdict(self.recipe.settings),
        )


@dataclass(frozen=True)
class Cluster:
    members: list[Member]  # in the data set's order, and the visitor last
    call: Caller
    watcher: Watcher
    page: str
    resumed: bool
    interval: float


@asynccontextmanager
async def launch(plan: Plan, advance: Callable[[], None]) -> AsyncIterator[Cluster]:
    """Run a cluster for the length of the block. `advance` is called twice for each peer."""
    recipe, folder = plan.recipe, plan.folder
    everyone, hidden = plan.data, None
    if recipe.hide_one:
        everyone, hidden = everyone.all_but_one(np.random.default_rng(recipe.seed))
    train = everyone.first(recipe.peers)

    async with AsyncExitStack() as stack:
        hosts: list[Host] = [ThisMachine()]
        if plan.scheduler is not None:
            hosts = await stack.enter_async_context(workers_of(plan.scheduler, plan.size))
        places = _places(plan, train, hosts)
        shares = Counter(places)
        interval = plan.interval or max(
            capacity.usual_interval(share, host.room.cores) for host, share in shares.items()
        )
        lock = stack.enter_context(folder.claimed(recipe))
        seeded = [folder.is_seeded(number) for number in range(recipe.peers)]
        peers = await stack.enter_async_context(_running(list(shares), folder, lock))
        call = Caller(peers)

        async def start(number: int, *invites: str) -> Member:
            host, who = places[number], (plan.user(number), plan.name(number))
            up = await peers[host].start(Order(number, plan.options(number, interval, *invites)))
            advance()
            return Member(number, *who, up.id, up.pid, up.address, up.api, up.token, host)

        async def start_all() -> list[Member]:
            founder = await start(0)
            # The invite gives the key. Its address is replaced by the buddies' before anyone dials.
            invite = (await call(founder, "/v1/invite"))["invite"]
            return [founder, *await _together(start(n, invite) for n in range(1, plan.size))]

        members, truth, groups = await _together(
            [
                start_all(),
                asyncio.to_thread(
                    Truth, train, recipe.settings, hidden and hidden[: recipe.peers], plan.publish
                ),
                asyncio.to_thread(tastes, train),
            ]
        )

        async def introduce(number: int, buddies: list[int]) -> None:
            member, addresses = members[number], [members[buddy].address for buddy in buddies]
            if member.user is not None and not seeded[number]:
                patch = seeding(train.ratings(number), train.history(number), train.domain)
                await call(member, "/v1/ratings", "PATCH", patch)
            await call(member, "/v1/buddies", "PUT", {"buddies": addresses[:MAX_BUDDIES]})
            advance()

        async def publish() -> None:
            if plan.publish and not (await call(members[0], "/v1/status"))["edition"]:
                content = await asyncio.to_thread(lambda: content_of(everyone).encode())
                await call(members[0], f"/v1/edition?domain={train.domain}", "POST", content)

        graph = buddy_graph(recipe.peers, Random(recipe.seed)) + [[0]] * plan.visitor
        await _together([publish(), *map(introduce, range(plan.size), graph, strict=True)])
        watcher = Watcher(members, call, truth, interval)
        page = await stack.enter_async_context(serve_page(recipe.data, watcher, groups, graph))
        listing = {"peers": [member.listed for member in members], "page": page}
        stack.enter_context(folder.announced(listing))
        await _together(share.open_gate() for share in peers.values())
        yield Cluster(members, call, watcher, page, any(seeded), interval)


def _places(plan: Plan, train: Dataset, hosts: list[Host]) -> list[Host]:
    """Each peer's host. The visitor joins the last user."""
    shares = capacity.shares(train, plan.recipe.settings.cache, [host.room for host in hosts])
    places = [host for host, share in zip(hosts, shares, strict=True) for _ in range(share)]
    return [*places, places[-1]][: plan.size]


@asynccontextmanager
async def _running(
    hosts: list[Host], folder: Folder, lock: int
) -> AsyncIterator[dict[Host, Peers]]:
    """The hosts begin at the same time, and end so too."""
    stacks = {host: AsyncExitStack() for host in hosts}
    try:
        peers = await _together(
            stack.enter_async_context(host.running(folder, lock)) for host, stack in stacks.items()
        )
        yield dict(zip(hosts, peers, strict=True))
    finally:
        await asyncio.gather(*(stack.aclose() for stack in stacks.values()))


async def _together(jobs: Iterable[Coroutine[Any, Any, Any]]) -> list[Any]:
    """Every result, or the first error as itself, with the other jobs cancelled."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
