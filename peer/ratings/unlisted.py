"""The owner's and the neighbours' items outside the catalog: with no edition, all of them."""

from collections.abc import Mapping
from functools import cached_property, partial

from peer.items.catalog import Catalog
from peer.items.current import Current
from peer.items.described import Described
from peer.items.facets import Facets
from peer.items.index import MatchIndex, SearchIndex
from peer.ratings import lookalikes
from peer.ratings.unifier import Unifier


def _itself(known: Described) -> Described:
    return known


class Indexes:
    """One domain's. They last through the owner's edits and the neighbours' news."""

    def __init__(self, domain: str) -> None:
        self.matches = Current(MatchIndex(), MatchIndex.changed, _itself)
        self.words = Current(SearchIndex(), SearchIndex.changed, _itself)
        no_facets, changed = Facets.of((), domain), partial(Facets.changed, domain=domain)
        self.facets = Current(no_facets, changed, _itself)
        self.past = lookalikes.new_index()
        self._unifier: Unifier | None = None

    def unifier(self, catalog: Catalog) -> Unifier:
        unifier = self._unifier
        if unifier is None or unifier.catalog is not catalog:
            self._unifier = unifier = Unifier(catalog)
        return unifier


class Unlisted:
    def __init__(self, items: Mapping[str, Described], indexes: Indexes) -> None:
        self.items = items
        self._indexes = indexes

    @cached_property
    def matches(self) -> MatchIndex:
        return self._indexes.matches.of(self.items)

    @cached_property
    def _words(self) -> SearchIndex:
        return self._indexes.words.of(self.items)

    def search(self, text: str, limit: int) -> list[Described]:
        return [self.items[item] for item in self._words.search(text, limit)]

    @property
    def facets(self) -> Facets:
        return self._indexes.facets.of(self.items)
