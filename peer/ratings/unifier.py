"""One id for each item, whatever the owner and the neighbours call it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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
    """After an edit or a neighbour's news, it regroups only what that touches."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._turn = Lock()
        self._start_afresh()

    def _start_afresh(self) -> None:
        # What it was last given. All else follows from that.
        self._marks: Mapping[str, Mark] = {}
        self._profiles: Sequence[Profile] = ()
        self._heard: set[Described] = set()
        self._bearers: dict[str, list[Described]] = {}
        self._marked: dict[str, set[str]] = defaultdict(set)  # the marks that bear a heard alias
        self._names: dict[str, Described] = {}
        self._heard_as: dict[str, list[Described]] = {}
        self._owned: dict[str, str] = {}  # heard ids of the owner's items, with the catalog's id
        self._renamed: dict[Profile, Profile] = {}
        self._described: dict[int, Described] = {}
        self._unlisted: dict[str, Described] = {}

    def unified(self, marks: Mapping[str, Mark], profiles: Sequence[Profile]) -> Unified:
        doubted = (m.candidates for m in marks.values() if m.candidates and m.state != "want")
        excluded = {item for candidates in doubted for item in candidates if item in self.catalog}
        with self._turn:
            try:
                self._update(marks, profiles)
            except BaseException:
                self._start_afresh()  # or it would stay half changed
                raise
            excluded.update(item for item in self._owned.values() if item not in marks)
            return Unified(
                [self._renamed[profile] for profile in profiles],
                excluded,
                self._described,
                dict(self._names),
                dict(self._heard_as),
                dict(self._bearers),
                dict(self._unlisted),
            )

    def _update(self, marks: Mapping[str, Mark], profiles: Sequence[Profile]) -> None:
        edited, has_news = differing(self._marks, marks), profiles != self._profiles
        touched = self._follow(edited, marks)
        if has_news:
            touched |= self._hear(profiles)
        marks_around, around = self._around(touched)
        self._unhear(around - self._heard)
        regrouped, renamed = self._regroup(marks_around, around)
        redescribed = self._rename(renamed) if has_news or renamed else []
        self._list([*edited, *sorted(regrouped), *redescribed])

    # Who bears which alias. The first two give the aliases whose groups may have changed.

    def _follow(self, edited: list[str], marks: Mapping[str, Mark]) -> set[str]:
        touched = set()
        for item in edited:
            for alias in self._heard_aliases(self._marks.get(item)):
                self._marked[alias].discard(item)
                touched.add(alias)
            for alias in self._heard_aliases(marks.get(item)):
                self._marked[alias].add(item)
                touched.add(alias)
        self._marks = marks
        return touched

    def _hear(self, profiles: Sequence[Profile]) -> set[str]:
        """What is no longer heard stays among the bearers until its group has been found."""
        before, self._heard, self._profiles = self._heard, set(), profiles
        if any(len(profile.aliases.hashes) for profile in profiles):
            self._heard.update(*(profile.named.values() for profile in profiles))
        added = defaultdict(list)
        for known in self._heard - before:
            for alias in _aliases(known):
                added[alias].append(known)
        for alias, bearers in added.items():
            self._bearers[alias] = [*self._bearers.get(alias, ()), *bearers]
        self._marked.clear()
        for item, mark in self._marks.items():
            for alias in self._heard_aliases(mark):
                self._marked[alias].add(item)
        return set(added).union(*map(_aliases, before - self._heard))

    def _heard_aliases(self, mark: Mark | None) -> list[str]:
        if not (mark and self._bearers):
            return []
        return [alias for alias in _aliases(mark) if alias in self._bearers]

    def _around(self, touched: set[str]) -> tuple[list[Mark], set[Described]]:
        """All that a chain of shared aliases leads to. No group reaches beyond that."""
        marks, heard = set[str](), set[Described]()
        aliases, pending = set(touched), list(touched)
        while pending:
            alias = pending.pop()
            items, bearers = self._marked.get(alias, ()), self._bearers[alias]
            marks.update(items)
            heard.update(bearers)
            further = set[str]().union(*map(_aliases, bearers))
            further.update(*(self._heard_aliases(self._marks[item]) for item in items))
            pending += further - aliases
            aliases |= further
        return [self._marks[item] for item in sorted(marks)], heard

    def _unhear(self, gone: set[Described]) -> None:
        for alias in set[str]().union(*map(_aliases, gone)):
            if staying := [known for known in self._bearers.pop(alias) if known in self._heard]:
                self._bearers[alias] = staying

    # What follows for the items

    def _regroup(self, marks: list[Mark], around: set[Described]) -> tuple[set[str], set[str]]:
        """Gives the ids that these had or now have, and the heard ids that go by another name."""
        items = {known.item for known in around}
        before = {item: self._names.pop(item) for item in items if item in self._names}
        for item in before:
            self._owned.pop(item, None)
        found = meanings(marks, sorted(around & self._heard), self.catalog)
        for item, (name, marked) in found.items():
            self._names[item], ours = name, self._marks.get(marked)
            if ours and ours.state != "want" and name.item != marked:
                self._owned[item] = name.item
        ids = {name.item for name in before.values()} | {one.name.item for one in found.values()}
        listed = around.union(*(self._heard_as.pop(item, ()) for item in ids))
        for known in sorted(listed & self._heard):
            self._heard_as.setdefault(self._names[known.item].item, []).append(known)
        return ids, {i for i in items if _other(i, self._names.get(i)) != _other(i, before.get(i))}

    def _rename(self, items: set[str]) -> list[str]:
        """Gives the ids whose description changed.

        A profile with none of the items stays the same object, so what was made of it stays good.
        """
        keys = {key_of(item, self.catalog.domain) for item in items}
        kept = {old: new for old, new in self._renamed.items() if keys.isdisjoint(old.named)}
        self._renamed = {p: kept[p] if p in kept else self._in_our_terms(p) for p in self._profiles}
        before, self._described = self._described, {}
        for profile in reversed(self._renamed.values()):
            self._described.update(profile.named)
        changed = differing(before, self._described)
        return [(self._described.get(key) or before[key]).item for key in changed]

    def _in_our_terms(self, profile: Profile) -> Profile:
        names = ((k, _other(o.item, self._names.get(o.item))) for k, o in profile.named.items())
        return profile.renamed({key: name for key, name in names if name})

    def _list(self, items: list[str]) -> None:
        """The owner's word on an item comes first."""
        for item in filterfalse(self.catalog.__contains__, dict.fromkeys(items)):
            heard = self._described.get(key_of(item, self.catalog.domain))
            ways = self._heard_as.get(item, [heard] if heard else [])
            self._unlisted.pop(item, None)
            if known := self._marks[item].described if item in self._marks else heard:
                self._unlisted[item] = completed(known, ways)


def _aliases(known: Described | Mark) -> set[str]:
    return {known.item, *known.aliases}


def _other(item: str, name: Described | None) -> Described | None:
    return name if name and name.item != item else None
