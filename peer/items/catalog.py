"""The swarm's catalog: what each item id means. It only ever grows."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Self

import msgspec
from propcache import cached_property

from peer import limits
from peer.errors import InputError, RefusedError
from peer.gossip import wire
from peer.items import naming
from peer.items.described import Described
from peer.items.index import Match, MatchIndex, SearchIndex

_REMEMBERED_MATCHES = 1 << 15
_EXAMPLES = 3


class Catalog:
    """Immutable. Its indexes are built when first needed: most peers only ever look up titles."""

    def __init__(self, items: Iterable[Described] = ()) -> None:
        # One string per item is far smaller than its tuples. No alias holds a control code.
        self._packed = {
            item: "\1".join(aliases[: limits.MAX_ALIASES]) + "\0" + title[: limits.MAX_TITLE_LENGTH]
            for item, title, aliases, *_ in items
        }
        self.recall = lru_cache(_REMEMBERED_MATCHES)(self._surely)

    @classmethod
    def decode(cls, data: bytes | memoryview) -> Self:
        items = wire.decode(data, list[msgspec.Raw])
        # One by one, so that other threads can run.
        catalog = cls(wire.decode(bytes(item), Described) for item in items)
        if len(catalog) != len(items):
            raise RefusedError("malformed")
        return catalog

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(
            [msgspec.Raw(msgspec.msgpack.encode(known)) for known in self]
        )

    def __len__(self) -> int:
        return len(self._packed)

    def __contains__(self, item: object) -> bool:
        return item in self._packed

    def __iter__(self) -> Iterator[Described]:
        return map(self.__getitem__, self._packed)

    def __getitem__(self, item: str) -> Described:
        aliases, _, title = self._packed[item].partition("\0")
        return Described(item, title, tuple(aliases.split("\1")) if aliases else ())

    def get(self, item: str) -> Described | None:
        return self[item] if item in self._packed else None

    def title(self, item: str) -> str | None:
        """As the data set wrote it."""
        return self._packed.get(item, "").partition("\0")[2] or None

    @cached_property
    def _match_index(self) -> MatchIndex:
        return MatchIndex(self)

    @cached_property
    def _search_index(self) -> SearchIndex:
        return SearchIndex(self)

    def look_up(self, described: Described) -> Match:
        """What its aliases and title may mean here, and why."""
        return self._match_index.match(described)

    def _surely(self, described: Described) -> str | None:
        """The one item that it means here, if any. `recall` is the same, cached."""
        return self._match_index.match(described, doubts=False).sure if self._packed else None

    def search(self, text: str, limit: int) -> list[Described]:
        """Items whose title fits what has been typed so far, best first."""
        return [self[item] for item in self._search_index.search(text, limit)]

    def mistyped(self, text: str) -> list[Described]:
        return [self[item] for item in self._match_index.mistyped(text)]

    def extended(self, newer: "Catalog") -> "Catalog":
        """The catalog to publish next: the newer one, and whatever only this one knows."""
        items = {known.item: known for known in self}
        changed = []
        for new in newer:
            old = items.get(new.item, new)
            if not naming.same_meaning(old, new):
                changed.append(f"{old.item} is {old.title!r} and would become {new.title!r}")
            aliases = naming.joined(new.aliases, old.aliases)
            items[new.item] = Described(new.item, new.title or old.title, aliases)
        if changed:
            raise InputError(
                f"this data would change what {len(changed)} of the swarm's item ids mean "
                f"({'; '.join(changed[:_EXAMPLES])}): publish data that keeps the ids, "
                "or start a new swarm"
            )
        return Catalog(items.values())
