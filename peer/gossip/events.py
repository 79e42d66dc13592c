"""What the protocol tells the program that drives it. `Node.take_events` hands them over."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Changed:
    """Something is worth storing, when there is time."""


@dataclass(frozen=True, slots=True)
class MustStore:
    """Store the node before another message leaves, and erase what it no longer holds.

    It has signed a version, heard of a retraction, or met the swarm for the first time.
    """


@dataclass(frozen=True, slots=True)
class Hasten:
    """The next cycle should not wait for the interval."""


@dataclass(frozen=True, slots=True)
class EditionArrived:
    domain: str


@dataclass(frozen=True, slots=True)
class Decreed:
    """The admins, the removals or the revocations have changed."""


@dataclass(frozen=True, slots=True)
class Confirmed:
    """This member has stored the owner's withdrawals."""

    member: bytes


@dataclass(frozen=True, slots=True)
class SimilarityFailed:
    """A custom similarity raised an error, and the pair was scored 0."""

    message: str


Event = Changed | MustStore | Hasten | EditionArrived | Decreed | Confirmed | SimilarityFailed
