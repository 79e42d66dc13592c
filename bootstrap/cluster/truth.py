"""The central answer for a running cluster, which follows what its peers share."""

import asyncio
import math
from collections.abc import Sequence
from typing import NamedTuple

from bootstrap.data.dataset import Dataset
from bootstrap.lab.central import Central, mean
from bootstrap.lab.splits import Hidden
from peer.gossip.settings import Settings
from peer.profile import EMPTY, Profile

Voters = Sequence[tuple[int, float]]  # with their similarity, best first


class Yardstick(NamedTuple):
    similarity: float
    hit_rate: float | None


class Truth:
    """Peers are numbered as the data set's users. A visitor comes last, once they share."""

    def __init__(
        self, train: Dataset, settings: Settings, hidden: Hidden | None, published: bool
    ) -> None:
        self._published = published
        self.users = len(train.users)
        self.domain = train.domain
        self._train = train
        self._edited: dict[int, dict[str, float]] = {}
        self.central, self.yardstick = self._solve(train, settings, hidden)

    def explains(self, number: int, shared: int, voters: Voters) -> bool:
        """Whether the ratings known here give a peer's count and similarities.

        An edit shows in one or the other, so ratings need fetching only when this is false.
        """
        own = self._profile(number)
        if shared != len(own):
            return False
        scores = self.central.table.row(own)
        return all(
            other < len(scores) and math.isclose(scores[other], score, abs_tol=1e-6)
            for other, score in voters
        )

    def note(self, number: int, shared: dict[str, float]) -> None:
        if shared != self._profile(number).ratings():
            self._edited[number] = shared

    async def catch_up(self) -> None:
        """Work the answer out anew, if any ratings that were noted are news."""
        if not self._edited:
            return
        ratings = {n: own.ratings() for n, own in enumerate(self.central.profiles)} | self._edited
        self._edited = {}
        rows = {f"peer {n}": own for n, own in ratings.items() if own or n < self.users}
        train = self._train
        data = Dataset.from_ratings(train.name, rows, train.described, domain=train.domain)
        hidden = [*self.central.hidden, None][: len(rows)]
        self.central, self.yardstick = await asyncio.to_thread(
            self._solve, data, self.central.settings, hidden
        )

    def recall(self, number: int, voters: Voters) -> float:
        """NaN where nobody is owed."""
        if not self._profile(number):
            return math.nan
        return self.central.recall(number, [other for other, _ in voters])

    def _profile(self, number: int) -> Profile:
        profiles = self.central.profiles
        return profiles[number] if number < len(profiles) else EMPTY

    def _solve(
        self, data: Dataset, settings: Settings, hidden: Hidden | None
    ) -> tuple[Central, Yardstick]:
        central = Central(data, settings, hidden, published=self._published)
        similarity = mean(
            mean(score for _, score in best[: settings.neighbors])
            for best in central.nearest[: self.users]
        )
        return central, Yardstick(similarity, central.hit_rate() if central.tested else None)
