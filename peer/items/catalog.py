"""The swarm's catalog for one domain: what each item id means. It only ever grows."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import msgspec
import numpy as np

from peer import limits
from peer.errors import InputError, RefusedError
from peer.items import naming, titles
from peer.items.described import Aliases, Described, Genres, ItemId, Title
from peer.items.domains import FILMS
from peer.items.facets import Facets, PackedFacets
from peer.items.finder import Finder, PackedIndex, index_of
from peer.items.hashed import Hashed, pair
from peer.items.index import Grounds, Match

_REMEMBERED = 1 << 15  # ids, and matches
_DERIVED_FROM = 2000  # titles; fewer are indexed in a moment, when they are first searched
_EXAMPLES = 3
_FEW_RENUMBERED = 20  # titles, or one in so many: a data set's makers correct some ids over time
_MAX_TWINS = 64  # compared with each other, so that time stays linear


class _Listed(msgspec.Struct, array_like=True, omit_defaults=True):
    """An item in an edition. Fields that a later version adds after these are ignored."""

    item: ItemId
    title: Title = ""
    aliases: Aliases = ()
    genres: Genres = ()
    creator: Title = ""


class Derived(NamedTuple):
    """What takes seconds to work out for a large catalog."""

    finder: PackedIndex
    facets: PackedFacets
    twins: dict[str, tuple[str, ...]]


class Prepared(NamedTuple):
    """A catalog as it lies in memory, or in a mapped file.

    It is for the peer's own store, and is never taken from another peer.
    """

    text: memoryview
    starts: memoryview
    ids: memoryview
    derived: Derived | None


def _packed(known: Described) -> bytes:
    """No id, alias or genre holds a control code."""
    aliases = "\1".join(known.aliases[: limits.MAX_ALIASES])
    genres = "\1".join(known.genres[: limits.MAX_GENRES])
    creator = known.creator[: limits.MAX_TITLE_LENGTH].replace("\0", " ")
    title = titles.spoken(known.title[: limits.MAX_TITLE_LENGTH])
    return "\0".join((known.item, aliases, genres, creator, title)).encode()


def _unpacked(names: str) -> tuple[str, ...]:
    return tuple(names.split("\1")) if names else ()


class Catalog:
    """Immutable. Its items lie in one text, and become objects only when they are asked for.

    Its indexes are built when first needed, unless they come prepared.
    """

    def __init__(self, items: Iterable[Described] = (), domain: str = FILMS) -> None:
        """Each id comes once. Titles are kept as people say them."""
        text, starts, ids = bytearray(), array("I", [0]), array("Q")
        for place, known in enumerate(items):
            text += _packed(known)
            starts.append(len(text))
            ids.append(pair(known.item, place))
        self.domain = domain
        self._text, self._starts = memoryview(bytes(text)), memoryview(starts)
        self._ids = Hashed.of(ids)
        self._place = lru_cache(_REMEMBERED)(self._find)
        self._derived: Derived | None = None
        self.recall = lru_cache(_REMEMBERED)(self._surely)

    def prepared(self) -> Prepared:
        derived = None
        if len(self) >= _DERIVED_FROM:
            derived = Derived(self._finder.packed, self.facets.pack(), dict(self.twins))
        return Prepared(self._text, self._starts.cast("B"), self._ids.packed, derived)

    @classmethod
    def from_prepared(cls, prepared: Prepared, domain: str) -> Self:
        catalog = cls(domain=domain)
        catalog._text, catalog._starts = prepared.text, prepared.starts.cast("I")
        catalog._ids = Hashed(prepared.ids)
        catalog._derived = prepared.derived
        return catalog

    @classmethod
    def decode(cls, data: bytes | memoryview, domain: str = FILMS) -> Self:
        decoder = msgspec.msgpack.Decoder(_Listed)
        try:
            items = msgspec.msgpack.decode(data, type=list[msgspec.Raw])
            # One by one, so that other threads can run.
            rows = (msgspec.structs.astuple(decoder.decode(item)) for item in items)
            catalog = cls(map(Described._make, rows), domain)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise RefusedError("malformed") from error
        if len(set(map(catalog._id_at, range(len(items))))) != len(items):
            raise RefusedError("malformed")
        return catalog

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(
            [msgspec.Raw(msgspec.msgpack.encode(_Listed(*known))) for known in self]
        )

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __contains__(self, item: object) -> bool:
        return len(self._starts) > 1 and self._place(item) is not None

    def __iter__(self) -> Iterator[Described]:
        return map(self._at, range(len(self)))

    def __getitem__(self, item: str) -> Described:
        if (place := self._place(item)) is None:
            raise KeyError(item)
        return self._at(place)

    def _find(self, item: object) -> int | None:
        places = self._ids.candidates(item) if len(self) and isinstance(item, str) else ()
        return next((place for place in places if self._id_at(place) == item), None)

    def _id_at(self, place: int) -> str:
        return self._packed_at(place).partition(b"\0")[0].decode()

    def _packed_at(self, place: int) -> bytes:
        return self._text[self._starts[place] : self._starts[place + 1]].tobytes()

    def _at(self, place: int) -> Described:
        item, aliases, genres, creator, title = self._packed_at(place).decode().split("\0", 4)
        return Described(item, title, _unpacked(aliases), _unpacked(genres), creator)

    def get(self, item: str) -> Described | None:
        place = self._place(item)
        return None if place is None else self._at(place)

    def title(self, item: str) -> str | None:
        known = self.get(item)
        return known.title if known and known.title else None

    @cached_property
    def facets(self) -> Facets:
        if self._derived:
            return Facets.unpack(self._derived.facets)
        return Facets.of(self, self.domain)

    @cached_property
    def twins(self) -> Mapping[str, tuple[str, ...]]:
        """For each item that is listed more than once, all its ids in the catalog's order.

        The editions of a book are twins too.
        """
        if self._derived:
            return self._derived.twins
        hashes = np.fromiter((hash(_likeness(known)) for known in self), np.int64, len(self))
        _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
        namesakes = defaultdict(list)
        for known in map(self._at, np.flatnonzero(sizes[groups] > 1).tolist()):
            namesakes[_likeness(known)].append(known)
        twins = {}
        for items in namesakes.values():
            listed = items[:_MAX_TWINS]
            for known in listed:
                same = tuple(other.item for other in listed if _are_twins(known, other))
                if len(same) > 1:
                    twins[known.item] = same
        return twins

    def with_twins(self, items: Iterable[str]) -> list[str]:
        return [twin for item in items for twin in self.twins.get(item, (item,))]

    @cached_property
    def _finder(self) -> Finder:
        items = map(self._with_work_alias, range(len(self)))
        index = self._derived.finder if self._derived else index_of(items)
        return Finder(index, self._with_work_alias)

    def _with_work_alias(self, place: int) -> Described:
        known = self._at(place)
        work = naming.work_aliases(known.title, known.creator, self.domain)
        return known._replace(aliases=(*known.aliases, *work)) if work else known

    def look_up(self, described: Described, *, doubts: bool = True) -> Match:
        """What its aliases and title may mean here, and why. Of twins, the first stands for all."""
        if not len(self):
            return Match((), Grounds.NONE)
        match = self._finder.match(described, doubts=doubts)
        if len(match.items) > 1 and described.creator:  # editions: `Emma`, `Emma (Large Print)`
            plain = naming.without_series(described.title).lower()
            spelled = tuple(item for item in match.items if self[item].title.lower() == plain)
            match = match._replace(items=spelled or match.items)
        if len(match.items) > 1 and set(match.items) <= set(self.twins.get(match.items[0], ())):
            first = self[match.items[0]]
            if first.aliases or first.genres or first.creator:  # more than the title agrees
                return match._replace(items=(first.item,))
        return match

    def _surely(self, described: Described) -> str | None:
        """The one item that it means here, if any. `recall` is the same, cached."""
        return self.look_up(described, doubts=False).sure

    def search(self, text: str, limit: int) -> list[Described]:
        """Items whose title fits what has been typed so far, best first."""
        return [self[item] for item in self._finder.search(text, limit)]

    def mistyped(self, text: str, limit: int) -> list[Described]:
        """Items whose whole name, or else some words of it, the text misspells."""
        return [self[item] for item in self._finder.mistyped(text, limit)]

    def extended(self, newer: Catalog) -> Catalog:
        """The catalog to publish next: the newer one, and whatever only this one knows."""
        if not len(self) or not len(newer):
            return self if len(self) else newer
        items = {known.item: known for known in self}
        changed = []
        for new in newer:
            old = items.get(new.item, new)
            if not naming.same_meaning(old, new):
                changed.append(f"{old.item} is {old.title!r} and would become {new.title!r}")
            aliases = naming.joined(new.aliases, old.aliases)
            title, genres = new.title or old.title, new.genres or old.genres
            creator = new.creator or old.creator
            items[new.item] = Described(new.item, title, aliases, genres, creator)
        if changed:
            raise InputError(
                f"this data would change what {len(changed)} of the swarm's item ids mean "
                f"({'; '.join(changed[:_EXAMPLES])}): publish data that keeps the ids, "
                "or start a new swarm"
            )
        self._check_numbering(newer)
        return Catalog(items.values(), self.domain)

    def _check_numbering(self, newer: Catalog) -> None:
        """Data with its own ids for the same films would list each twice, and split its ratings."""
        former = {known.title: known.item for known in self if known.item not in newer}
        doubled = [
            f"{new.title!r} as {former[new.title]} and {new.item}"
            for new in newer
            if new.title in former and new.item not in self and titles.parse(new.title).year
        ]
        if len(doubled) > max(_FEW_RENUMBERED, min(len(self), len(newer)) / _FEW_RENUMBERED):
            raise InputError(
                f"this data would list {len(doubled):,} of the swarm's titles twice, for good "
                f"({'; '.join(doubled[:_EXAMPLES])}): publish data that keeps the ids, "
                "or start a new swarm"
            )


@lru_cache(limits.MAX_DOMAINS)
def no_catalog(domain: str) -> Catalog:
    """Always the same one, so that what was worked out beside it stays good."""
    return Catalog(domain=domain)


def _likeness(known: Described) -> str:
    """What twins have in common."""
    work = next(filter(naming.is_work, known.aliases), None)
    return work or "\0".join((*known.genres, known.creator, known.title)).lower()


def _are_twins(one: Described, other: Described) -> bool:
    """For two items with the same title and creator."""
    if any(naming.is_id(alias) and alias in other.aliases for alias in one.aliases):
        return True
    telling = bool(one.creator or titles.parse(one.title).year)
    ids = naming.ids_of(one.aliases), naming.ids_of(other.aliases)
    return telling and not naming.contradict(*ids)
