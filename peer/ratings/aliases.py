"""One id for each item, whatever the owner and the neighbours call it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from peer.items import naming
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.profile import Profile
from peer.ratings.marks import Mark

# Kinds of id that no alias can have. They keep two catalog items, or two marks, from merging.
_CATALOG, _OWNER = ":catalog", ":owner"
# Items that share a title but not an id are few. More are a neighbour's way to waste our time.
_MAX_NAMESAKES = 8


class Unified(NamedTuple):
    profiles: Sequence[Profile]
    excluded: set[str]  # not to be recommended, beyond the items that the owner marked
    described: dict[int, Described]  # by key, for the hashed keys in the profiles
    replaced: set[str]  # ids that gave way to others
    heard_as: dict[str, list[Described]]  # by id, each way in which the neighbours describe it


@dataclass(slots=True, eq=False)
class _Group:
    """Descriptions that mean one item: a node of a union-find forest."""

    name: Described
    ids: dict[str, str]
    parent: "_Group | None" = None

    def root(self) -> "_Group":
        group = self
        while group.parent:
            group.parent = group.parent.parent or group.parent
            group = group.parent
        return group

    def rank(self) -> tuple[bool, bool, bool, Described]:
        """Whose name the group takes: the owner's, else one with a title and an outside id."""
        name = self.name
        return _OWNER not in self.ids, not name.title, not naming.is_id(name.item), name

    def merge(self, other: "_Group") -> bool:
        ours, theirs = self.root(), other.root()
        if ours is not theirs:
            if naming.contradict(ours.ids, theirs.ids):
                return False
            ours, theirs = sorted((ours, theirs), key=_Group.rank)
            theirs.parent, ours.ids = ours, theirs.ids | ours.ids
        return True


def unify(marks: Mapping[str, Mark], profiles: Sequence[Profile], catalog: Catalog) -> Unified:
    doubted = (m.candidates for m in marks.values() if m.candidates and m.state != "want")
    excluded = {item for candidates in doubted for item in candidates if item in catalog}
    names: dict[str, Described] = {}
    heard_as = defaultdict(list)
    if any(len(profile.aliases.hashes) for profile in profiles):
        heard = sorted({known for profile in profiles for known in profile.named.values()})
        groups = _grouped(marks, heard, catalog)
        for known in heard:
            group = groups[known.item].root()
            name = catalog.get(group.ids.get(_CATALOG, "")) or group.name
            if name.item != known.item:
                names[known.item] = name
            heard_as[name.item].append(known)
            ours = marks.get(group.ids.get(_OWNER, ""))
            if ours and ours.state != "want" and name.item not in marks:
                excluded.add(name.item)
        profiles = [
            p.renamed({key: names[old.item] for key, old in p.named.items() if old.item in names})
            for p in profiles
        ]
    described: dict[int, Described] = {}
    for profile in reversed(profiles):
        if profile.named:
            described.update(profile.named)
    replaced = names.keys() - {name.item for name in names.values()}
    return Unified(profiles, excluded, described, replaced, dict(heard_as))


def _grouped(
    marks: Mapping[str, Mark], heard: Sequence[Described], catalog: Catalog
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
    marks: Mapping[str, Mark], heard: Sequence[Described], catalog: Catalog
) -> Iterator[tuple[Described, dict[str, str]]]:
    """What the neighbours know, after those of the owner's marks that it touches."""
    in_use = {name for known in heard for name in (known.item, *known.aliases)}
    for item, mark in marks.items():
        if item in in_use or not in_use.isdisjoint(mark.aliases):
            ids = naming.ids_of(mark.aliases) | {_OWNER: item}
            if item in catalog or mark.settled:
                ids[_CATALOG] = item
            yield mark.described, ids
    for known in heard:
        ids = naming.ids_of(known.aliases)
        if item_there := known.item if known.item in catalog else catalog.recall(known):
            ids[_CATALOG] = item_there
        yield known, ids
