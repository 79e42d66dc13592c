"""What the owner enters by hand: a rating or mark, or its removal."""

import heapq
from functools import cached_property
from typing import NamedTuple

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from peer import limits
from peer.errors import InputError
from peer.items import naming
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.ratings import days, matching
from peer.ratings.edit import Edit
from peer.ratings.marks import Changes, Mark, State, after, moved, seen
from peer.ratings.owner import Owner
from peer.ratings.shelf import Shelf


class Entry(NamedTuple):
    """What the owner says of an item."""

    state: State
    value: float | None = None
    private: bool | None = None  # None leaves it as it was
    date: str | UnsetType | None = UNSET  # None is a day that nobody knows; UNSET is today
    ordered: bool = False  # whether it has a place in the order even with no day


def locate(
    owner: Owner, item: str, domain: str | None = None, *, titles: bool = True
) -> tuple[str | None, str]:
    """The domain and id of what a request names. The domain is None if nothing here tells it."""
    if domain:
        item = owner.shelf(domain).resolve(item, titles=titles)
        if (known := owner.domain_of(item)) not in (None, domain):
            raise InputError(
                f"{item!r} is an item of {known}, and an id belongs to one domain. Give the item"
                f" of {domain} another id."
            )
        return domain, item
    if known := owner.domain_of(item):
        return known, item
    # A title with no domain is a film's, whereas an outside id may be any domain's.
    others = sorted({*owner.domains, *owner.catalogs}) if naming.as_alias(item) else []
    for name in (FILMS, *others):
        if (found := owner.shelf(name).resolve(item, titles=titles)) != item:
            return name, found
    return None, item


def first_mark(shelf: Shelf, known: Described) -> Mark:
    """The mark that an entry starts from: the item's own, or a blank one."""
    if old := shelf.marks.get(known.item):
        return old
    blank = seen(known._replace(aliases=naming.aliases_of(known)), shelf.domain)
    if listed := shelf.catalog.get(known.item):
        return moved(blank, listed)
    if len(shelf.catalog) and not known.item.isdecimal():
        doubts = shelf.catalog.look_up(naming.worded(blank.described)).items
        return replace(blank, candidates=doubts)
    return blank


def _marked_before(shelf: Shelf, known: Described) -> Mark | None:
    """The mark that this item has under another id, by a name that they share."""
    mark = shelf.marks.get(shelf.catalog.recall(known) or "")
    if mark and set(mark.aliases) & set(naming.aliases_of(known)):
        return mark
    # An id of the caller's own is an item of its own: two pages may both be called `Home`.
    twins = shelf.marks_of(known) if known.item in known.aliases else []
    return next((twin for twin in twins if twin.item not in shelf.catalog), None)


class Entries:
    """Entries in the owner's order, which make one edit."""

    def __init__(self, owner: Owner, today: str) -> None:
        self._owner = owner
        self._today = today
        self._place = owner.last_place
        self._changes: Changes = {}
        self._removed: Changes = {}

    def edit(self, name: str) -> Edit:
        """It forgets the oldest removals, if there would be more than a peer may have marks."""
        surplus = len(self._owner.removed) + len(self._removed) - limits.MAX_RATINGS
        oldest = heapq.nsmallest(surplus, self._owner.removed.values(), lambda m: m.as_of or "")
        forgotten: Changes = {mark.item: None for mark in oldest}
        return Edit(self._changes, removed=forgotten | self._removed, name=name)

    def remove(self, item: str) -> None:
        self._changes[item] = None
        if old := self._owner.marks.get(item):
            self._removed[item] = replace(old, changed=self._today, guess=None)

    def enter(self, domain: str, known: Described, entry: Entry, *, match: bool = False) -> str:
        """With `match`, a new item joins the catalog item that it is. Gives its id."""
        shelf = self._owner.shelf(domain)
        match = match and not (known.item in shelf.catalog or known.item in shelf.marks)
        held = _marked_before(shelf, known) if match else None
        mark = self._said(held or first_mark(shelf, known), entry)
        if match and mark.aliases and not held:
            mark = replace(mark, candidates=())
            mark = matching.rematch({**shelf.marks, mark.item: mark}, shelf.catalog)[mark.item]
        if mark.item not in self._owner.marks:
            mark = after(mark, *self._removals_of(mark))
        if removed := self._owner.removed.get(mark.item):
            if removed.settled and mark.item in shelf.catalog:
                # The titles that the owner said mean this item still do, in an old file too.
                mark = replace(
                    mark, settled=True, aliases=naming.joined(mark.aliases, removed.aliases)
                )
            self._removed[mark.item] = None
        self._changes[mark.item] = mark
        return mark.item

    def _removals_of(self, mark: Mark) -> list[Mark]:
        """By its id or, as for one that was removed before the catalog came, by an alias."""
        keys = [(mark.domain, name) for name in (mark.item, *mark.aliases)]
        return [self._removals[key] for key in keys if key in self._removals]

    @cached_property
    def _removals(self) -> dict[tuple[str, str], Mark]:
        gone = self._owner.removed.values()
        return {(mark.domain, name): mark for mark in gone for name in (*mark.aliases, mark.item)}

    def _said(self, old: Mark, entry: Entry) -> Mark:
        held = old.item in self._owner.marks
        if old.value is not None and entry.value is None:
            return old  # only its removal ends a rating
        if entry.private is not None:
            old = replace(old, private=entry.private)
        if held and (old.state, old.value) == entry[:2] and entry.date in (UNSET, old.date):
            return old
        date = self._today if entry.date is UNSET else entry.date
        date = date and days.checked(date, self._today)
        self._place += 1
        new = replace(
            old,
            state=entry.state,
            value=entry.value,
            date=date or None,
            place=self._place if date or entry.ordered else 0,
            changed=None if date == self._today else self._today,
            guess=None,
        )
        return after(new, old)
