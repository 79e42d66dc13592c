"""A profile: one person's ratings, as arrays to compute with and as bytes to sign."""

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import chain
from typing import Annotated, NamedTuple, Self

import numpy as np
from msgspec import Meta
from msgspec.structs import astuple
from numpy.typing import NDArray

from peer import codec, limits
from peer.errors import RefusedError
from peer.items.described import Aliases, Described, Genres, ItemId, Title
from peer.items.domains import FILMS, prefix

Keys = NDArray[np.int64]
Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

STEPS_PER_STAR = 50  # a rating travels as one byte
MAX_DAY = 2**16 - 1  # in the year 2149
_MAX_DIGITS = 12
# The stars that each step stands for. A quarter of a star lies between two, and takes the even one.
STARS = np.arange(256) / STEPS_PER_STAR
_QUARTERS = np.arange(0.25, limits.MAX_RATING, 0.5)
STARS[np.rint(_QUARTERS * STEPS_PER_STAR).astype(int)] = _QUARTERS
_SEEN = 1  # travels in place of a rating
_SEEN_STEPS = round(limits.SEEN_RATING * STEPS_PER_STAR)


class Aliased(NamedTuple):
    """Each alias's hash, which holds within this process only, and its rating's place."""

    hashes: Keys
    places: NDArray[np.intp]


class _Named(codec.Shape):
    item: ItemId
    title: Title = ""
    aliases: Aliases = ()
    genres: Genres = ()
    creator: Title = ""


class _Encoded(codec.Shape):
    """The ratings with no place in the order, by key, and then the others, earliest first."""

    # Each numbered item's distance from the one before, or 0 for the next of `named`.
    gaps: Annotated[
        list[Annotated[int, Meta(ge=-(10**_MAX_DIGITS), le=10**_MAX_DIGITS)]],
        Meta(max_length=limits.MAX_RATINGS),
    ]
    named: Annotated[list[_Named], Meta(max_length=limits.MAX_RATINGS)]
    steps: bytes
    # For each day, its distance from the one before and its number of ratings.
    days: Annotated[
        Sequence[Annotated[int, Meta(ge=0, le=limits.MAX_RATINGS)]],
        Meta(max_length=2 * limits.MAX_RATINGS),
    ] = ()


def is_numbered(item: str, domain: str = FILMS) -> bool:
    """Whether an id is of the kind that only a catalog can give a meaning: `17`, or `books:17`."""
    start = prefix(domain)
    number = item[len(start) :]
    plain = number.isdigit() and number.isascii() and len(number) <= _MAX_DIGITS
    return plain and item == f"{start}{int(number)}"


def key_of(item: str, domain: str = FILMS) -> int:
    """The integer that stands for an item in its domain: a catalog's number, or a hash below 0."""
    if is_numbered(item, domain):
        return int(item.rpartition(":")[2])
    return -1 - (int.from_bytes(blake2b(item.encode(), digest_size=8).digest()) >> 1)


def keys_of(items: Iterable[str], domain: str = FILMS) -> Keys:
    return np.fromiter((key_of(item, domain) for item in items), np.int64)


def distinct(keys: Keys) -> Keys:
    """Ascending. A plain `np.unique` or `np.isin` loads numpy.ma, which takes over a megabyte."""
    return np.unique(keys, return_counts=True)[0]


def locate(haystack: Keys, needles: Keys) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each needle is in the sorted haystack, and whether it is there at all."""
    if not len(haystack):
        return np.zeros(len(needles), np.intp), np.zeros(len(needles), np.bool_)
    places = np.minimum(haystack.searchsorted(needles), len(haystack) - 1)
    return places, haystack[places] == needles


class Profile:
    """One domain's ratings. Immutable. The arrays are parallel, in ascending order of key.

    `named` describes the items whose key is a hash. `days` count from 1970, and `order` numbers
    the ratings from 1, the earliest. Each is 0 where unknown. A rating with a day has a place in
    the order, after all that have an earlier day or none. `seen` marks the items that were not
    rated, whose steps are only what seeing one is taken to be worth.
    """

    def __init__(
        self,
        keys: Keys,
        steps: NDArray[np.uint8],
        named: Mapping[int, Described],
        days: Ints | None = None,
        order: Ints | None = None,
        domain: str = FILMS,
        seen: Flags | None = None,
    ) -> None:
        # A stack joins bytes several times as fast as it would join arrays.
        self.key_bytes = keys.astype(np.int64, copy=False).tobytes()
        self.step_bytes = steps.astype(np.uint8, copy=False).tobytes()
        self.keys: Keys = np.frombuffer(self.key_bytes, np.int64)
        self.steps: NDArray[np.uint8] = np.frombuffer(self.step_bytes, np.uint8)
        self.named = named
        self.days = np.zeros(len(keys), np.int32) if days is None else days
        self.order = np.zeros(len(keys), np.int32) if order is None else order
        self.domain = domain
        self._seen = seen if seen is not None and seen.any() else None  # most profiles have none

    @classmethod
    def of(
        cls,
        ratings: Mapping[str, float],
        described: Iterable[Described] = (),
        history: Mapping[str, int] | None = None,
        domain: str = FILMS,
        seen: Container[str] = (),
    ) -> Self:
        """`history` has the items whose order is known, earliest first, each with its day or 0."""
        known = {description.item: description for description in described}
        keys = keys_of(ratings, domain)
        named = {
            key: known.get(item) or Described(item)
            for key, item in zip(keys.tolist(), ratings, strict=True)
            if key < 0
        }
        steps = np.rint(np.fromiter(ratings.values(), float) * STEPS_PER_STAR).astype(np.uint8)
        history = history or {}
        places = {item: place for place, item in enumerate(history, 1)}
        days = np.array([history.get(item, 0) for item in ratings], np.int32)
        order = _ranked(days, np.array([places.get(item, 0) for item in ratings], np.int32))
        by_key = keys.argsort()
        flags = np.array([item in seen for item in ratings], np.bool_)[by_key] if seen else None
        return cls(keys[by_key], steps[by_key], named, days[by_key], order[by_key], domain, flags)

    @classmethod
    def decode(cls, data: bytes, domain: str = FILMS) -> Self:
        raw = codec.decode(data, _Encoded)
        described = [Described(*astuple(known)) for known in raw.named]
        hashes = [key_of(known.item, domain) for known in described]
        gaps, steps = np.array(raw.gaps, np.int64), np.frombuffer(raw.steps, np.uint8)
        seen = steps == _SEEN
        steps = np.where(seen, _SEEN_STEPS, steps)
        hashed, keys = gaps == 0, gaps.cumsum() - 1
        dated = sum(raw.days[1::2])
        if (
            not 0 < len(keys) == len(steps) >= dated
            or len(raw.days) % 2
            or sum(raw.days[::2]) > MAX_DAY
            or hashed.sum() != len(hashes)
            or max(hashes, default=-1) >= 0
            or keys[~hashed].min(initial=0) < 0
            or keys.max() >= 10**_MAX_DIGITS
            or steps.min() < limits.MIN_RATING * STEPS_PER_STAR
            or steps.max() > limits.MAX_RATING * STEPS_PER_STAR
        ):
            raise RefusedError("malformed")
        keys[hashed] = hashes
        by_key = keys.argsort()
        keys = keys[by_key]
        if (keys[1:] == keys[:-1]).any():
            raise RefusedError("malformed")
        days = np.zeros(len(keys), np.int32)
        if dated:
            days[-dated:] = np.cumsum(raw.days[::2]).repeat(raw.days[1::2])
        order = np.maximum(by_key + (dated + 1 - len(keys)), 0).astype(np.int32)
        named = dict(zip(hashes, described, strict=True))
        return cls(keys, steps[by_key], named, days[by_key], order, domain, seen[by_key])

    @cached_property
    def encoded(self) -> bytes:
        """In the owner's order, so that an edit changes few bytes and leaves the rest in place."""
        rows = self.order.argsort(kind="stable")
        keys = self.keys[rows]
        gaps = np.zeros(len(keys), np.int64)
        gaps[keys >= 0] = np.diff(keys[keys >= 0], prepend=-1)
        named = [_Named(*self.named[key]) for key in keys[keys < 0].tolist()]
        days, counts = np.unique(self.days[self.order > 0], return_counts=True)
        runs = np.column_stack([np.diff(days, prepend=0), counts]).ravel().tolist()
        steps = np.where(self.seen, _SEEN, self.steps)[rows].tobytes()
        return codec.encode(_Encoded(gaps.tolist(), named, steps, runs or ()))

    def __len__(self) -> int:
        return len(self.step_bytes)

    @property
    def values(self) -> Floats:
        """The ratings in stars."""
        return STARS[self.steps]

    @property
    def seen(self) -> Flags:
        return np.zeros(len(self.keys), np.bool_) if self._seen is None else self._seen

    @cached_property
    def rated(self) -> Profile:
        """Without what was only seen, and without days and order."""
        keys, steps = self.keys[~self.seen], self.steps[~self.seen]
        named = {key: self.named[key] for key in keys[keys < 0].tolist()}
        return Profile(keys, steps, named, domain=self.domain)

    @cached_property
    def norm(self) -> float:
        """Euclidean length, in steps."""
        return float(np.linalg.norm(self.steps.astype(float)))

    @cached_property
    def aliases(self) -> Aliased:
        known = [self.named[key].aliases for key in self.keys[: len(self.named)].tolist()]
        hashes = np.fromiter(map(hash, chain.from_iterable(known)), np.int64)
        places = np.arange(len(known)).repeat(np.fromiter(map(len, known), np.intp))
        order = hashes.argsort(kind="stable")
        return Aliased(hashes[order], places[order])

    def item(self, key: int) -> str:
        return f"{prefix(self.domain)}{key}" if key >= 0 else self.named[key].item

    def ratings(self) -> dict[str, float]:
        return dict(zip(map(self.item, self.keys.tolist()), self.values.tolist(), strict=True))

    def renamed(self, names: Mapping[int, Described]) -> Profile:
        """The same ratings with some keys' items under other names; a double keeps one rating."""
        if not names:
            return self
        new_keys = {old: key_of(known.item, self.domain) for old, known in names.items()}
        moved = np.array([new_keys.get(key, key) for key in self.keys.tolist()], np.int64)
        keys, first = np.unique(moved, return_index=True)
        known = {**self.named, **{new_keys[old]: name for old, name in names.items()}}
        named = {key: known[key] for key in keys[keys < 0].tolist()}
        days = self.days[first]
        order = _ranked(days, self.order[first])
        return Profile(keys, self.steps[first], named, days, order, self.domain, self.seen[first])


def _ranked(days: Ints, places: Ints) -> Ints:
    """Places from 1 with no gaps, by day and then as given. A place of 0 stays unknown."""
    ordered = places.nonzero()[0]
    order = np.zeros(len(places), np.int32)
    order[ordered[np.lexsort((places[ordered], days[ordered]))]] = np.arange(1, len(ordered) + 1)
    return order


EMPTY = Profile.of({})
