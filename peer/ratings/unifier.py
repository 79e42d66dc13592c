"""One id for each item, whatever the owner and the neighbours call it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from threading import Lock
from typing import NamedTuple

from peer.items.catalog import Catalog
from peer.items.current import differing
from peer.items.described import Described, completed
from peer.profile import Profile, key_of
from peer.ratings.aliases import meanings
from peer.ratings.marks import Mark


class Unified(NamedTuple):
    profiles: Sequence[Profile]
    excluded: set[str]  # not to be recommended, beyond the items that the owner marked
    described: dict[int, Described]  # by key, for the hashed keys in the profiles
    names: dict[str, Described]  # what each id that was heard now goes by
    heard_as: dict[str, list[Described]]  # by id, each way in which the neighbours describe it
    bearers: dict[str, list[Described]]  # by alias, the descriptions that have it
    unlisted: dict[str, Described]  # the owner's and the neighbours' items outside the catalog

    @property
    def replaced(self) -> set[str]:
        """The ids that gave way to others."""
        return self.names.keys() - self.heard_as.keys()


class Unifier:
    """For one set of profiles. After the owner's edit, it regroups only what that touches."""

    def __init__(self, profiles: Sequence[Profile], catalog: Catalog) -> None:
        self._originals = profiles
        self._catalog = catalog
        self._bearers: dict[str, list[Described]] = {}
        if any(len(profile.aliases.hashes) for profile in profiles):
            for known in {known for profile in profiles for known in profile.named.values()}:
                for alias in {known.item, *known.aliases}:
                    self._bearers.setdefault(alias, []).append(known)
        self._turn = Lock()
        self._marks: Mapping[str, Mark] = {}  # the last ones, to which all that follows belongs
        self._marked: dict[str, set[str]] = defaultdict(set)  # who bears each of the heard aliases
        self._names: dict[str, Described] = {}  # for each id that was heard
        self._heard_as: dict[str, list[Described]] = {}
        self._owned: dict[str, str] = {}  # heard ids of the owner's items, with the catalog's id
        self._profiles = list(profiles)
        self._described = _described_in(profiles)
        self._unlisted: dict[str, Described] = {}
        if not self._bearers:  # or else the first regrouping lists them
            self._list(known.item for known in self._described.values())

    def unified(self, marks: Mapping[str, Mark]) -> Unified:
        doubted = (m.candidates for m in marks.values() if m.candidates and m.state != "want")
        excluded = {item for candidates in doubted for item in candidates if item in self._catalog}
        with self._turn:
            changed = differing(self._marks, marks)
            touched = self._follow(changed, marks) if self._bearers else set()
            self._marks = marks
            self._list([*changed, *sorted(self._regroup(*self._around(touched)))])
            excluded.update(item for item in self._owned.values() if item not in marks)
            parts = dict(self._names), dict(self._heard_as), self._bearers, dict(self._unlisted)
            return Unified(list(self._profiles), excluded, self._described, *parts)

    def _aliases_heard(self, mark: Mark | None) -> list[str]:
        return [a for a in (mark.item, *mark.aliases) if a in self._bearers] if mark else []

    def _follow(self, changed: list[str], marks: Mapping[str, Mark]) -> set[str]:
        """Note which aliases the changed marks bear, and give those whose groups may differ."""
        touched = set() if self._names else set(self._bearers)
        for item in changed:
            for alias in self._aliases_heard(self._marks.get(item)):
                self._marked[alias].discard(item)
                touched.add(alias)
            for alias in self._aliases_heard(marks.get(item)):
                self._marked[alias].add(item)
                touched.add(alias)
        return touched

    def _around(self, aliases: set[str]) -> tuple[list[Mark], list[Described]]:
        """All that a chain of shared aliases leads to. No group reaches beyond that."""
        marks, heard, pending = set[str](), set[Described](), list(aliases)
        while pending:
            alias = pending.pop()
            items, bearers = self._marked.get(alias, ()), self._bearers[alias]
            marks.update(items)
            heard.update(bearers)
            further = {a for known in bearers for a in (known.item, *known.aliases)}
            further.update(a for item in items for a in self._aliases_heard(self._marks[item]))
            pending += further - aliases
            aliases |= further
        return [self._marks[item] for item in sorted(marks)], sorted(heard)

    def _regroup(self, marks: list[Mark], heard: list[Described]) -> set[str]:
        """Gives the ids that these had, and those that they have now."""
        names = {}
        for item, (name, marked) in meanings(marks, heard, self._catalog).items():
            names[item], ours = name, self._marks.get(marked)
            self._owned.pop(item, None)
            if ours and ours.state != "want" and name.item != ours.item:
                self._owned[item] = name.item
        before = {item: self._names[item] for item in names if item in self._names}
        self._names |= names
        ids = {name.item for name in (*before.values(), *names.values())}
        listed = (known for item in ids for known in self._heard_as.pop(item, ()))
        for known in sorted({*heard, *listed}):
            self._heard_as.setdefault(self._names[known.item].item, []).append(known)
        self._rename({i for i in names if _other(i, names[i]) != _other(i, before.get(i))})
        return ids

    def _list(self, items: Iterable[str]) -> None:
        """The owner's word on an item comes first."""
        catalog = self._catalog
        for item in filterfalse(catalog.__contains__, items):
            mark, heard = self._marks.get(item), self._described.get(key_of(item, catalog.domain))
            ways = self._heard_as.get(item, [heard] if heard else [])
            self._unlisted.pop(item, None)
            if known := mark.described if mark else heard:
                self._unlisted[item] = completed(known, ways)

    def _rename(self, changed: set[str]) -> None:
        """A profile with none of these stays as it was, and so does all that was made of it."""
        if not changed:
            return
        keys = {key_of(item, self._catalog.domain) for item in changed}
        for place, profile in enumerate(self._originals):
            if not profile.named.keys().isdisjoint(keys):
                names = {k: _other(o.item, self._names[o.item]) for k, o in profile.named.items()}
                self._profiles[place] = profile.renamed({k: n for k, n in names.items() if n})
        self._described = _described_in(self._profiles)


def _other(item: str, name: Described | None) -> Described | None:
    return name if name and name.item != item else None


def _described_in(profiles: Sequence[Profile]) -> dict[int, Described]:
    described: dict[int, Described] = {}
    for profile in reversed(profiles):
        described.update(profile.named)
    return described
