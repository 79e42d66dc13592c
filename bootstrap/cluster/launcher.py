"""The buddy bootstrap: each peer gets one user's ratings and a few buddies, and nothing else."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from bootstrap.buddies import buddy_graph
from bootstrap.cluster import capacity
from bootstrap.cluster.folder import Folder, Recipe
from bootstrap.cluster.forkserver import Order
from bootstrap.cluster.members import Caller, Member
from bootstrap.cluster.names import first_name
from bootstrap.cluster.page import serve_page
from bootstrap.cluster.processes import Processes, processes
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

_ANY_PORT = "127.0.0.1:0"


@dataclass(frozen=True)
class Plan:
    data: Dataset
    recipe: Recipe
    folder: Folder
    interval: float
    publish: bool  # titles and communities
    visitor: bool  # one more peer, which is empty and keeps its token

    @classmethod
    def of(
        cls,
        data: Dataset,
        path: Path,
        interval: float | None = None,
        publish: bool = True,
        visitor: bool = False,
        **options: Any,
    ) -> "Plan":
        """Whatever can be refused is refused here, before anything is written or started."""
        if len(data.users) < 2:
            raise InputError(f"A swarm needs two users or more, and {data.name} has one.")
        Options(interval=interval).check()
        folder = Folder(path)
        recipe = folder.recipe(data, **options)
        resolve(recipe.settings.similarity)
        capacity.check_memory(data.first(recipe.peers), recipe.settings.cache)
        interval = interval or capacity.usual_interval(recipe.peers)
        return cls(data, recipe, folder, interval, publish, visitor)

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

    def options(self, number: int, *invites: str) -> Options:
        return Options(
            name=self.name(number),
            listen=_ANY_PORT,
            api=_ANY_PORT,
            interval=self.interval,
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


@asynccontextmanager
async def launch(plan: Plan, advance: Callable[[], None]) -> AsyncIterator[Cluster]:
    """Run a cluster for the length of the block. `advance` is called twice for each peer."""
    recipe, folder = plan.recipe, plan.folder
    everyone, hidden = plan.data, None
    if recipe.hide_one:
        everyone, hidden = everyone.all_but_one(np.random.default_rng(recipe.seed))
    train = everyone.first(recipe.peers)

    async with AsyncExitStack() as stack:
        lock = stack.enter_context(folder.claimed(recipe))
        seeded = [folder.is_seeded(number) for number in range(recipe.peers)]
        forks = await stack.enter_async_context(processes(folder.log, lock))
        call = await stack.enter_async_context(aclosing(Caller()))
        members, truth, groups = await _together(
            [
                _start(plan, forks, call, advance),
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
        await _together([publish(), *map(introduce, range(plan.size), graph)])
        watcher = Watcher(members, call, truth, plan.interval)
        page = await stack.enter_async_context(serve_page(recipe.data, watcher, groups, graph))
        listing = {"peers": [member.listed for member in members], "page": page}
        stack.enter_context(folder.announced(listing))
        forks.open_gate()
        yield Cluster(members, call, watcher, page, any(seeded))


async def _start(
    plan: Plan, forks: Processes, call: Caller, advance: Callable[[], None]
) -> list[Member]:
    members: dict[int, Member] = {}

    async def start(numbers: range, *invites: str) -> None:
        orders = [
            Order(n, os.fsencode(plan.folder.peer(n)), plan.options(n, *invites)) for n in numbers
        ]
        async for up in forks.start(orders):
            user, name = plan.user(up.number), plan.name(up.number)
            members[up.number] = Member(user, name, up.id, up.pid, up.address, up.api, up.token)
            advance()

    await start(range(1))
    # The invite gives the key. Its address is replaced by the buddies' before anyone dials.
    await start(range(1, plan.size), (await call(members[0], "/v1/invite"))["invite"])
    return [members[number] for number in range(plan.size)]


async def _together(jobs: Iterable[Coroutine[Any, Any, Any]]) -> list[Any]:
    """Every result, or the first error as itself, with the other jobs cancelled."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
