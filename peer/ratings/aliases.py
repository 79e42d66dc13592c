"""Which descriptions mean one item: those that share an alias, unless an outside id differs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from peer.items import naming
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.ratings.marks import Mark

# Kinds of id that no alias can have. They keep two catalog items, or two marks, from merging.
_CATALOG, _OWNER = ":catalog", ":owner"
# Items that share a title but not an id are few. More are a neighbour's way to waste our time.
_MAX_NAMESAKES = 8


class Meaning(NamedTuple):
    name: Described  # the catalog's for the item, else the owner's, else a neighbour's
    marked: str  # the id of the owner's mark of it, if there is one


@dataclass(slots=True, eq=False)
class _Group:
    """Descriptions that mean one item: a node of a union-find forest."""

    name: Described
    ids: dict[str, str]
    parent: _Group | None = None

    def root(self) -> _Group:
        group = self
        while group.parent:
            group.parent = group.parent.parent or group.parent
            group = group.parent
        return group

    def rank(self) -> tuple[bool, bool, bool, Described]:
        """Whose name the group takes: the owner's, else one with a title and an outside id."""
        name = self.name
        return _OWNER not in self.ids, not name.title, not naming.is_id(name.item), name

    def merge(self, other: _Group) -> bool:
        ours, theirs = self.root(), other.root()
        if ours is not theirs:
            if naming.contradict(ours.ids, theirs.ids):
                return False
            ours, theirs = sorted((ours, theirs), key=_Group.rank)
            theirs.parent, ours.ids = ours, theirs.ids | ours.ids
        return True


def meanings(
    marks: Sequence[Mark], heard: Sequence[Described], catalog: Catalog
) -> dict[str, Meaning]:
    """Of each id that was heard."""
    groups, found = _grouped(marks, heard, catalog), {}
    for known in heard:
        group = groups[known.item].root()
        name = catalog.get(group.ids.get(_CATALOG, "")) or group.name
        found[known.item] = Meaning(name, group.ids.get(_OWNER, ""))
    return found


def _grouped(
    marks: Sequence[Mark], heard: Sequence[Described], catalog: Catalog
) -> dict[str, _Group]:
    """The group of each id."""
    groups: dict[str, _Group] = {}
    bearers: dict[str, list[_Group]] = defaultdict(list)
    for known, ids in _with_ids(marks, heard, catalog):
        group = groups.setdefault(known.item, _Group(known, ids))
        if not naming.contradict(group.ids, ids):
            group.ids |= ids
            for alias in {known.item, *known.aliases}:
                bearers[alias].append(group)
    # Outside ids go first, so that a shared title cannot pull an item away from its id.
    shared = [alias for alias, bearing in bearers.items() if len(bearing) > 1]
    for alias in sorted(shared, key=lambda alias: (not naming.is_id(alias), alias)):
        namesakes: list[_Group] = []
        for group in bearers[alias]:
            if not any(map(group.merge, namesakes)) and len(namesakes) < _MAX_NAMESAKES:
                namesakes.append(group)
    return groups


def _with_ids(
    marks: Sequence[Mark], heard: Sequence[Described], catalog: Catalog
) -> Iterator[tuple[Described, dict[str, str]]]:
    for mark in marks:
        ids = naming.ids_of(mark.aliases) | {_OWNER: mark.item}
        if mark.item in catalog or mark.settled:
            ids[_CATALOG] = mark.item
        yield mark.described, ids
    for known in heard:
        ids = naming.ids_of(known.aliases)
        if item_there := known.item if known.item in catalog else catalog.recall(known):
            ids[_CATALOG] = item_there
        yield known, ids
