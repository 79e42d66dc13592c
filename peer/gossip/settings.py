"""The few choices that an owner makes about the protocol."""

from dataclasses import dataclass
from typing import Literal, Self

from peer import limits
from peer.errors import InputError
from peer.recommend.evidence import LIKED

Protocol = Literal["default", "paper"]


@dataclass(frozen=True)
class Settings:
    protocol: Protocol = "default"
    cache: int = 80  # more finds neighbours sooner, and costs 3 bytes each in a message
    neighbors: int = 20  # how many vote: more is steadier, and closer to a popularity list
    similarity: str = "cosine"

    def __post_init__(self) -> None:
        if not 1 <= self.cache <= limits.MAX_CACHE:
            raise InputError(f"--cache must lie between 1 and {limits.MAX_CACHE}.")
        if not 1 <= self.neighbors <= self.cache:
            raise InputError(f"--neighbors must lie between 1 and the cache's {self.cache}.")

    @property
    def liked(self) -> float:
        """The least rating that counts as a vote. In the paper, any does."""
        return limits.MIN_RATING if self.protocol == "paper" else LIKED

    @classmethod
    def of(
        cls,
        protocol: Protocol | None = None,
        cache: int | None = None,
        neighbors: int | None = None,
        similarity: str | None = None,
    ) -> Self:
        """Fill what is not given from the protocol's own defaults."""
        usual = cls("paper", 20, 20, "weighted-cosine") if protocol == "paper" else cls()
        if cache is None:
            cache = max(usual.cache, neighbors or 0)
        if neighbors is None:
            neighbors = min(usual.neighbors, cache)
        return cls(usual.protocol, cache, neighbors, similarity or usual.similarity)
