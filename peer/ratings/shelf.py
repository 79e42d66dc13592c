"""A shelf: what the owner entered in one domain, and the profiles that follow from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from peer.items import naming
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.domains import prefix
from peer.limits import SEEN_RATING
from peer.profile import Keys, Profile, distinct, is_numbered, keys_of
from peer.ratings import days
from peer.ratings.marks import Mark, seen
from peer.ratings.preferences import Preferences


@dataclass(frozen=True, eq=False)
class Shelf:
    """Immutable. An edit replaces the shelves of the domains that it touches, and no others."""

    domain: str
    marks: Mapping[str, Mark]
    interest: Mapping[str, float]
    visited: Mapping[str, Described]
    preferences: Preferences
    catalog: Catalog

    def resolve(self, item: str, *, titles: bool = True) -> str:
        """The id that an item has here, if this is one of its outside ids, or its title."""
        if item in self.marks or item in self.catalog:
            return item
        if (listed := prefix(self.domain) + item) in self.catalog:
            return listed
        if item.isdecimal():
            return item
        if alias := naming.as_alias(item):
            found = self.catalog.recall(Described(item, aliases=alias))
            return found or self._bearers.get(alias[0], item)
        return (titles and self.catalog.recall(Described(item, item))) or item

    @cached_property
    def _bearers(self) -> dict[str, str]:
        """A shared rating comes last and wins, so that nothing private decides where visits go."""
        marks = sorted(self.marks.values(), key=attrgetter("is_public"))
        return {alias: mark.item for mark in marks for alias in mark.aliases}

    def marks_of(self, known: Described) -> list[Mark]:
        """The marks that mean an item: by its id or, outside the catalog, by an alias."""
        aliases = () if known.item in self.catalog else known.aliases
        items = known.item, *(self._bearers[alias] for alias in aliases if alias in self._bearers)
        ids = naming.ids_of(aliases)
        marks = filter(None, map(self.marks.get, items))
        return [mark for mark in marks if not naming.contradict(ids, naming.ids_of(mark.aliases))]

    def shared_rating_of(self, known: Described) -> Mark | None:
        return next((mark for mark in self.marks_of(known) if mark.is_public), None)

    def visited_as(self, item: str) -> Described:
        return self.visited.get(item) or Described(item)

    @cached_property
    def _overruled(self) -> dict[str, str]:
        """Each visited item that the owner has judged outright, with the id of that mark.

        The ids differ where the mark is private, since it must not rename what visits share.
        """
        overruled = {}
        for item in self.interest if self.marks else ():
            known = self.visited_as(item)
            if not (known.aliases or item in self.catalog):
                known = known._replace(aliases=naming.aliases_of(naming.worded(known)))
            for mark in reversed(self.marks_of(known)):
                if mark.state in ("rated", "not-interested"):
                    overruled[item] = mark.item
        return overruled

    @cached_property
    def _visit_ids(self) -> dict[str, str]:
        return {marked: visited for visited, marked in self._overruled.items()}

    @cached_property
    def derived(self) -> dict[str, float]:
        """Ratings from visits, for the items that the owner has not judged outright."""
        return {item: value for item, value in self.interest.items() if item not in self._overruled}

    @cached_property
    def ratings(self) -> dict[str, float]:
        return {item: mark.value for item, mark in self.marks.items() if mark.value is not None}

    @cached_property
    def _past(self) -> list[Mark]:
        """Every mark but the watchlist's."""
        return [mark for mark in self.marks.values() if mark.state != "want"]

    @property
    def familiar(self) -> list[Mark]:
        """What the owner has rated, seen, turned down or visited."""
        return [*self._past, *(seen(self.visited_as(item)) for item in self.derived)]

    @cached_property
    def _repeats(self) -> set[str]:
        """Viewings known by a bare title, as Netflix gives them, that is also shared with a year.

        Shared too, one would reach others as a second item, and as liked whatever its rating.
        """
        if not self.preferences.share_seen:
            return set()
        marks = self.marks.values()
        shared = [m for m in marks if self.preferences.shared_value(self.domain, m, None)]
        with_year = {key for m in shared for key, year in naming.keys_in(m.aliases) if year}
        return {
            mark.item
            for mark in shared
            if mark.state == "seen"
            and mark.item not in self.catalog
            and not naming.ids_of(mark.aliases, editions=True)
            and any(key in with_year and not year for key, year in naming.keys_in(mark.aliases))
        }

    def shared_value(self, item: str) -> float | None:
        """The rating that others receive for an item, if any: perhaps that of its visits."""
        mark = None if item in self._repeats else self.marks.get(item)
        interest = self.interest.get(self._visit_ids.get(item, item))
        return self.preferences.shared_value(self.domain, mark, interest)

    @cached_property
    def unlisted(self) -> dict[str, Mark]:
        """The marks of items outside the catalog."""
        return {item: mark for item, mark in self.marks.items() if item not in self.catalog}

    def _goes_by_alias(self, known: Mark | Described) -> bool:
        """A number means what the catalog says. Until one does, such items go out by an alias."""
        item = known.item
        return bool(known.aliases) and is_numbered(item, self.domain) and item not in self.catalog

    @cached_property
    def shared(self) -> Profile:
        """What others receive. Nothing private has any effect on it."""
        shared_value = self.preferences.shared_value
        ratings, described, names = {}, [], {}

        def add(known: Mark | Described, value: float, outside: bool) -> str:
            name = known.aliases[0] if outside and self._goes_by_alias(known) else known.item
            ratings[name] = value
            if outside:
                details = known.title, known.aliases, known.genres, known.creator
                described.append(Described(name, *details))
            return name

        for item, interest in self.interest.items():
            if value := shared_value(self.domain, None, interest):
                add(self.visited_as(item), value, item not in self.catalog)
        for item, mark in self.marks.items():
            value = shared_value(self.domain, mark, None)
            if value and item not in self._repeats and (mark.is_public or item not in ratings):
                names[item] = add(mark, value, item in self.unlisted)
        dated = [self.marks[item] for item in names] if self.preferences.share_dates else []
        history = {names[item]: day for item, day in _history(dated).items()}
        unrated = {name for item, name in names.items() if not self.marks[item].is_public}
        return Profile.of(ratings, described, history, self.domain, unrated)

    @cached_property
    def _is_all_shared(self) -> bool:
        """Whether the shared profile is all that there is, which saves building it thrice."""
        return (
            self.preferences.shares(self.domain)
            and self.preferences.share_dates
            and not self.interest
            and all(mark.value and not mark.private for mark in self._past)
            and not any(map(self._goes_by_alias, self.unlisted.values()))
        )

    @cached_property
    def own(self) -> Profile:
        return self.shared if self._is_all_shared else self._profile(self.derived | self.ratings)

    @cached_property
    def taste(self) -> Profile:
        seen = {item: SEEN_RATING for item, mark in self.marks.items() if mark.state == "seen"}
        return self._profile(seen | self.derived | self.ratings) if seen else self.own

    def _profile(self, ratings: Mapping[str, float]) -> Profile:
        described = (*self.visited.values(), *(mark.described for mark in self.marks.values()))
        return Profile.of(ratings, described, _history(self._past), self.domain)

    @cached_property
    def known(self) -> Keys:
        """Every item that is no news to the owner. What they only want to see still is."""
        marks, twins = self.marks, self.catalog.twins
        doubled = [i for i in filter(marks.__contains__, twins) if marks[i].state != "want"]
        unrated = [] if self._is_all_shared else [m.item for m in self._past if m.value is None]
        others = keys_of(self.catalog.with_twins([*unrated, *self.interest, *doubled]), self.domain)
        return distinct(np.append(self.own.keys, others)) if len(others) else self.own.keys

    @cached_property
    def wanted(self) -> Keys:
        """The watchlist."""
        items = (item for item, mark in self.marks.items() if mark.state == "want")
        return distinct(keys_of(items, self.domain))


def _history(marks: Iterable[Mark]) -> dict[str, int]:
    """The items whose order is known, earliest first, each with its day."""
    ordered = sorted((m for m in marks if m.place or m.date), key=attrgetter("place"))
    return {mark.item: days.number(mark.date) for mark in ordered}
