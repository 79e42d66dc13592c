"""Every item of one domain that a peer knows of, each under one id, and what is known of it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import asdict

from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.domains import prefix
from peer.items.naming import as_alias
from peer.items.titles import spoken, year_in
from peer.profile import Keys, Profile, distinct, key_of, keys_of, locate
from peer.ratings import matching
from peer.ratings.lookalikes import Lookalikes
from peer.ratings.shelf import Shelf
from peer.ratings.unifier import Unified
from peer.ratings.unlisted import Indexes, Unlisted
from peer.recommend.acclaim import fame
from peer.recommend.communities import Communities
from peer.recommend.facets import FacetIndex
from peer.recommend.memo import Memo
from peer.recommend.remembered import remembered
from peer.service import schema


@remembered
def _index_of(catalog: Catalog) -> FacetIndex:
    return FacetIndex(catalog.facets)


class Known:
    """The catalog's word on an item comes first, then the owner's, then the neighbours'."""

    def __init__(
        self,
        owner: Shelf,
        profiles: Sequence[Profile],
        communities: Communities | None,
        memo: Memo | None = None,
        indexes: Indexes | None = None,
    ) -> None:
        self._owner = owner
        self._profiles = profiles
        self._communities = communities
        self._memo = memo or Memo()
        self._indexes = indexes or Indexes(owner.domain)

    @cached_property
    def unified(self) -> Unified:
        catalog = self._owner.catalog
        published = self._memo.recall((catalog, self._communities), self._published)
        profiles = [*self._profiles, published]
        return self._indexes.unifier(catalog).unified(self._owner.marks, profiles)

    def _published(self) -> Profile:
        """The communities' items as one more profile, so that their aliases count too."""
        catalog, domain = self._owner.catalog, self._owner.domain
        named = self._communities.named.values() if self._communities else ()
        unlisted = {known.item: known for known in named if known.item not in catalog}
        return Profile.of(dict.fromkeys(unlisted, 1), unlisted.values(), domain=domain)

    @property
    def profiles(self) -> Sequence[Profile]:
        """The neighbours', with each item under its one id."""
        return self.unified.profiles[: len(self._profiles)]

    @cached_property
    def excluded(self) -> Keys:
        """What is no news to the owner, by whichever id."""
        owner, others = self._owner, self.unified.excluded
        if self._communities and self._communities.named:  # they go on using the former ids
            others = others | self.unified.replaced
        if others:
            return distinct(np.append(owner.known, keys_of(others, owner.domain)))
        return owner.known

    @cached_property
    def unlisted(self) -> Unlisted:
        return Unlisted(self.unified.unlisted, self._indexes)

    @cached_property
    def facets(self) -> list[FacetIndex]:
        """Of the catalog, and of all that is outside it."""
        return [_index_of(self._owner.catalog), FacetIndex(self.unlisted.facets)]

    def item(self, key: int) -> str:
        return f"{prefix(self._owner.domain)}{key}" if key >= 0 else self._named(key).item

    def _named(self, key: int) -> Described:
        published = self._communities.named if self._communities else {}
        known = self.unified.described.get(key) or published.get(key)
        return known or self._owner.taste.named.get(key) or self._wanted[key]

    @cached_property
    def _wanted(self) -> dict[int, Described]:
        marks = (mark for mark in self._owner.marks.values() if mark.state == "want")
        return {key_of(mark.item, mark.domain): mark.described for mark in marks}

    def by_key(self, key: int) -> Described:
        return self.describe(self.item(key))

    def describe(self, item: str) -> Described:
        owner = self._owner
        return owner.catalog.get(item) or self.unified.unlisted.get(item) or owner.visited_as(item)

    def shown(self, known: Described) -> schema.Item:
        details = self._owner.domain, year_in(known.title), known.genres, known.creator
        return schema.Item(known.item, spoken(known.title) or None, *details)

    def fields(self, key: int) -> dict[str, Any]:
        """Those of an `Item`, for an answer that adds its own."""
        return asdict(self.shown(self.by_key(key)))

    def resolve(self, text: str) -> str:
        """The one id of an item that is given by another id, or by its title in the catalog."""
        item = self._owner.resolve(text)
        if item in self._owner.marks or item in self._owner.catalog:
            return item
        unified = self.unified
        if ways := [k for name in (item, *as_alias(item)) for k in unified.bearers.get(name, ())]:
            return unified.names[min(ways).item].item
        domain = self._owner.domain
        is_short = item.isdecimal() and key_of(item, domain) not in self.unified.described
        return prefix(domain) + item if is_short else item

    def find(self, text: str) -> Described | None:
        """The item that an id or a whole title names, if anybody has it."""
        owner, item = self._owner, self.resolve(text)
        if item in owner.catalog or item in owner.marks or item in owner.interest:
            return self.describe(item)
        held = [profile.keys for profile in self.profiles]
        held += [self._communities.keys] if self._communities else []
        key = keys_of([item], owner.domain)
        if any(locate(keys, key)[1][0] for keys in held):
            return self.describe(item)
        named = matching.named(text, owner.catalog, self.unlisted)
        return named[0] if len(named) == 1 else None

    def by_fame(self, items: Sequence[Described]) -> list[Described]:
        """Those that most of the edition's people have come first. Equals keep their order."""
        if self._communities is None:
            return list(items)
        keys = keys_of((known.item for known in items), self._owner.domain)
        places, found = locate(self._communities.keys, keys)
        shares = np.where(found, fame(self._communities)[places], 0)
        return [items[place] for place in np.argsort(-shares, kind="stable").tolist()]

    def is_familiar(self, key: int) -> bool:
        """Whether an item is probably one that the owner knows under another id."""
        return self.looks_like(key, lambda: self._lookalikes)

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        return Lookalikes(self._owner.familiar, self._indexes.past)

    def looks_like(self, key: int, lookalikes: Callable[[], Lookalikes]) -> bool:
        """Whether an item is probably one of those. Only one outside the catalog can be."""
        item = self.item(key)
        ways = self.unified.heard_as.get(item)
        if not ways and key < 0 and item not in self._owner.catalog:
            ways = [self._named(key)]
        return bool(ways and lookalikes().include(item, ways, self._owner.catalog))
