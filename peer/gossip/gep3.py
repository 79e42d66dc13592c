"""The general epidemic push-pull protocol: what a peer does with the data that it pulled.

`Node` picks the partner and carries the push and the pull for all instances in one exchange.
Steps 4 to 6 of the paper's algorithm are here, and an instance fills in what they depend on.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable


class Gep3[K: Hashable, S](ABC):
    def __init__(
        self, size: int, identify: Callable[[S], K], utility: Callable[[S], float]
    ) -> None:
        self.size = size
        self.identify = identify
        self.utility = utility
        self.cache: dict[K, S] = {}  # most useful first

    @abstractmethod
    def supersedes(self, new: S, old: S) -> bool:
        """Which of two versions to keep."""

    def merge(self, pulled: Iterable[S]) -> dict[K, S]:
        merged = dict(self.cache)
        for data in pulled:
            key = self.identify(data)
            if key not in merged or self.supersedes(data, merged[key]):
                merged[key] = data
        return merged

    def rank(self, merged: Iterable[S]) -> list[S]:
        """Most useful first. The sort is stable, so a tie keeps what is already held."""
        return sorted(merged, key=self.utility, reverse=True)

    def select(self, merged: dict[K, S]) -> dict[K, S]:
        best = self.rank(merged.values())[: self.size]
        return dict(zip(map(self.identify, best), best, strict=True))

    def adapt(self, merged: dict[K, S], selected: dict[K, S]) -> None:
        """Take the selection as the cache, and so its sources as the neighbourhood."""
        self.cache = selected

    def absorb(self, pulled: Iterable[S]) -> None:
        merged = self.merge(pulled)
        self.adapt(merged, self.select(merged))
