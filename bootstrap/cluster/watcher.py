"""Asks each peer in turn what it has found, and scores that against the central answer."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

from bootstrap.cluster.members import Caller, Member, NoAnswerError
from bootstrap.lab.central import Central, mean
from bootstrap.lab.measures import TOP_N
from peer.errors import SwarmixError

CYCLES_PER_ROUND = 3  # asking a peer costs about as much as an exchange
_SHORTEST_ROUND = 0.5
_RECOMMENDATIONS = f"/v1/recommendations?n={TOP_N}&method=most-frequent"


class Standing(NamedTuple):
    """One peer, when it was last asked."""

    cycle: int
    bytes_sent: int
    ratings: int
    edition: bool
    voters: list[tuple[int, float]]  # with their similarity, best first
    recall: float  # NaN where nobody is owed
    hit: float  # NaN where nothing is hidden


class Point(NamedTuple):
    """Means over the data set's peers that answered in one round."""

    seconds: float
    cycle: float
    recall: float
    similarity: float
    hit_rate: float | None
    bytes_sent: float  # since the start
    answering: int
    editions: int


class Yardstick(NamedTuple):
    similarity: float
    hit_rate: float | None


class Watcher:
    def __init__(
        self, members: list[Member], call: Caller, central: Central, interval: float
    ) -> None:
        self.members = members
        self.standings: list[Standing | None] = [None] * len(members)
        self.points: list[Point] = []
        self.central = Yardstick(central.similarity, central.hit_rate() if central.tested else None)
        self._call = call
        self._central = central
        self._interval = interval
        self._numbers = {member.id: number for number, member in enumerate(members)}
        self._began = time.monotonic()

    async def watch(self, cycles: int | None, seconds: float | None) -> AsyncIterator[Point]:
        """A point a round, until the mean cycle or the time since the start reaches its limit."""
        cycle, usual = 0.0, max(_SHORTEST_ROUND, CYCLES_PER_ROUND * self._interval)
        while cycle < (cycles or math.inf):
            left = (math.inf if seconds is None else seconds) - self._elapsed
            if left <= 0:
                yield await self._round(0)
                return
            # Rounds shorten towards the last cycle, so as not to run far past it.
            closing = max(1, ((cycles or math.inf) - cycle) / 2) * self._interval
            point = await self._round(min(usual, closing, left))
            cycle = point.cycle
            yield point

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._began

    async def _round(self, seconds: float) -> Point:
        async def in_turn(number: int) -> None:
            await asyncio.sleep(seconds * (number + 1) / len(self.members))
            standing = None
            with suppress(NoAnswerError):
                standing = await self._ask(number)
            self.standings[number] = standing

        await asyncio.gather(*map(in_turn, range(len(self.members))))
        heard = [standing for standing in self.standings[: len(self._central.profiles)] if standing]
        if not heard:
            raise SwarmixError("No peer answers any more.")
        point = Point(
            round(self._elapsed, 2),
            mean(standing.cycle for standing in heard),
            mean(standing.recall for standing in heard),
            mean(mean(score for _, score in standing.voters) for standing in heard),
            mean(standing.hit for standing in heard) if self._central.tested else None,
            mean(standing.bytes_sent for standing in heard),
            len(heard),
            sum(standing.edition for standing in heard),
        )
        self._keep(point)
        return point

    def _keep(self, point: Point) -> None:
        """The latest point, and earlier ones ever further apart: a cluster may run for days."""
        if len(self.points) > 1 and self.points[-1].cycle < 1.02 * self.points[-2].cycle:
            self.points.pop()
        self.points.append(point)

    async def _ask(self, number: int) -> Standing:
        member, central, last = self.members[number], self._central, self.standings[number]
        status = await self._call(member, "/v1/status")
        voters = [
            (self._numbers[neighbor["id"]], neighbor["similarity"])
            for neighbor in (await self._call(member, "/v1/neighbors"))["neighbors"]
            if neighbor["id"] in self._numbers
        ]
        recall = hit = math.nan
        if member.user is not None:
            recall = central.recall(number, [other for other, _ in voters])
            if last and last.voters == voters:
                hit = last.hit
            elif central.hidden[number]:
                items = (await self._call(member, _RECOMMENDATIONS))["items"]
                hit = central.is_hit(number, [item["item"] for item in items])
        cycle, sent, ratings = status["cycle"], status["bytes_sent"], status["ratings"]
        return Standing(cycle, sent, ratings, bool(status["edition"]), voters, recall, hit)
