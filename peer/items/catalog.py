"""The swarm's catalog for one domain: what each item id means. It only ever grows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Self

import msgspec
from propcache import cached_property

from peer import limits
from peer.errors import InputError, RefusedError
from peer.items import naming, titles
from peer.items.described import Aliases, Described, Genres, ItemId, Title
from peer.items.domains import FILMS
from peer.items.index import Match, MatchIndex, SearchIndex

_REMEMBERED_MATCHES = 1 << 15
_EXAMPLES = 3
_MAX_TWINS = 64  # compared with each other, so that time stays linear


class _Listed(msgspec.Struct, array_like=True, omit_defaults=True):
    """An item in an edition. Fields that a later version adds after these are ignored."""

    item: ItemId
    title: Title = ""
    aliases: Aliases = ()
    genres: Genres = ()
    creator: Title = ""


def _packed(known: Described) -> str:
    """One string is far smaller than an item's tuples. No alias or genre holds a control code."""
    aliases = "\1".join(known.aliases[: limits.MAX_ALIASES])
    genres = "\1".join(known.genres[: limits.MAX_GENRES])
    creator = known.creator[: limits.MAX_TITLE_LENGTH].replace("\0", " ")
    return "\0".join((aliases, genres, creator, known.title[: limits.MAX_TITLE_LENGTH]))


def _unpacked(names: str) -> tuple[str, ...]:
    return tuple(names.split("\1")) if names else ()


class Catalog:
    """Immutable. Its indexes are built when first needed: most peers only ever look up titles."""

    def __init__(self, items: Iterable[Described] = (), domain: str = FILMS) -> None:
        self.domain = domain
        self._packed = {known.item: _packed(known) for known in items}
        self.recall = lru_cache(_REMEMBERED_MATCHES)(self._surely)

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
        if len(catalog) != len(items):
            raise RefusedError("malformed")
        return catalog

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(
            [msgspec.Raw(msgspec.msgpack.encode(_Listed(*known))) for known in self]
        )

    def __len__(self) -> int:
        return len(self._packed)

    def __contains__(self, item: object) -> bool:
        return item in self._packed

    def __iter__(self) -> Iterator[Described]:
        return map(self.__getitem__, self._packed)

    def __getitem__(self, item: str) -> Described:
        aliases, genres, creator, title = self._packed[item].split("\0", 3)
        return Described(item, title, _unpacked(aliases), _unpacked(genres), creator)

    def get(self, item: str) -> Described | None:
        return self[item] if item in self._packed else None

    def title(self, item: str) -> str | None:
        """As the data set wrote it."""
        return self._packed.get(item, "").split("\0", 3)[-1] or None

    @cached_property
    def twins(self) -> Mapping[str, tuple[str, ...]]:
        """For each item that is listed more than once, all its ids in the catalog's order.

        The editions of a book are twins too.
        """
        namesakes = defaultdict(list)
        for item, packed in self._packed.items():
            aliases, _, description = packed.partition("\0")
            work = next(filter(naming.is_work, _unpacked(aliases)), None)
            namesakes[work or description.lower()].append(item)
        twins = {}
        for items in namesakes.values():
            listed = [self[item] for item in items[:_MAX_TWINS]] if len(items) > 1 else []
            for known in listed:
                same = tuple(other.item for other in listed if _are_twins(known, other))
                if len(same) > 1:
                    twins[known.item] = same
        return twins

    def with_twins(self, items: Iterable[str]) -> list[str]:
        return [twin for item in items for twin in self.twins.get(item, (item,))]

    @cached_property
    def _match_index(self) -> MatchIndex:
        return MatchIndex(map(self._with_work_alias, self))

    def _with_work_alias(self, known: Described) -> Described:
        work = naming.work_aliases(known.title, known.creator, self.domain)
        return known._replace(aliases=(*known.aliases, *work)) if work else known

    @cached_property
    def _search_index(self) -> SearchIndex:
        return SearchIndex(self)

    def look_up(self, described: Described, *, doubts: bool = True) -> Match:
        """What its aliases and title may mean here, and why. Of twins, the first stands for all."""
        match = self._match_index.match(described, doubts=doubts)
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
        return self.look_up(described, doubts=False).sure if self._packed else None

    def search(self, text: str, limit: int) -> list[Described]:
        """Items whose title fits what has been typed so far, best first."""
        return [self[item] for item in self._search_index.search(text, limit)]

    def mistyped(self, text: str, limit: int) -> list[Described]:
        """Items whose whole name, or else some words of it, the text misspells."""
        items = self._match_index.mistyped(text) or self._search_index.mistyped(text, limit)
        return [self[item] for item in items[:limit]]

    def extended(self, newer: "Catalog") -> "Catalog":
        """The catalog to publish next: the newer one, and whatever only this one knows."""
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
        return Catalog(items.values(), self.domain if len(self) else newer.domain)


def _are_twins(one: Described, other: Described) -> bool:
    """For two items with the same title and creator."""
    if any(naming.is_id(alias) and alias in other.aliases for alias in one.aliases):
        return True
    telling = bool(one.creator or titles.parse(one.title).year)
    ids = naming.ids_of(one.aliases), naming.ids_of(other.aliases)
    return telling and not naming.contradict(*ids)
