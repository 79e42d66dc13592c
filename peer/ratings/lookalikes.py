"""Whether an item is probably one of the owner's, although no alias proves it."""

from collections.abc import Iterable, Sequence

from peer.items import naming
from peer.items.catalog import Catalog
from peer.items.current import Current
from peer.items.described import Described
from peer.items.index import MatchIndex
from peer.ratings.marks import Mark


def new_index() -> Current[Mark, MatchIndex]:
    return Current(MatchIndex(), MatchIndex.changed, lambda mark: naming.worded(mark.described))


class Lookalikes:
    def __init__(
        self, marks: Iterable[Mark], index: Current[Mark, MatchIndex] | None = None
    ) -> None:
        """An `index` that has served much the same marks saves most of the work."""
        self._marks = {mark.item: mark for mark in marks}
        self._index = (index or new_index()).of(self._marks)
        self._candidates = {item for mark in self._marks.values() for item in mark.candidates}

    def include(self, item: str, descriptions: Sequence[Described], catalog: Catalog) -> bool:
        if not self._marks:
            return False
        if item in self._candidates:
            return True
        ids = naming.joined(*(filter(naming.is_id, known.aliases) for known in descriptions))
        queries = (k._replace(aliases=(*ids, *k.aliases)) for k in map(naming.worded, descriptions))
        alike = (
            self._marks[other] for known in queries for other in self._index.match(known).items
        )
        # Two catalog items are never one, and the owner's choice among them is final.
        listed = item in catalog
        return any(not (listed and (mark.settled or mark.item in catalog)) for mark in alike)
