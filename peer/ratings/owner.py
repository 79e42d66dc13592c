"""Everything that the owner entered, in every domain."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from peer.items import domains
from peer.items.catalog import Catalog, no_catalog
from peer.items.described import Described
from peer.items.domains import FILMS
from peer.profile import Profile
from peer.ratings.interest import Visit
from peer.ratings.marks import Mark
from peer.ratings.preferences import Preferences as Preferences
from peer.ratings.shelf import Shelf

_MAX_SHELVES = 64  # that are remembered: any word may be asked for as a domain


class Entered(msgspec.Struct, forbid_unknown_fields=True):
    """What an export holds."""

    marks: list[Mark]
    visits: list[Visit]
    visited: list[Described]  # what the visits' ids mean
    preferences: Preferences


@dataclass(frozen=True)
class Owner:
    """Immutable, so that a change can be prepared and stored before anyone sees it."""

    marks: Mapping[str, Mark] = field(default_factory=dict)
    visits: tuple[Visit, ...] = ()
    interest: Mapping[str, float] = field(default_factory=dict)
    preferences: Preferences = field(default_factory=Preferences)
    catalogs: Mapping[str, Catalog] = field(default_factory=dict)
    visited: Mapping[str, Described] = field(default_factory=dict)  # kept as a mark keeps its title
    removed: Mapping[str, Mark] = field(default_factory=dict)  # so that no old file brings one back
    shelves: dict[str, Shelf] = field(default_factory=dict, compare=False)  # those made so far
    revision: int = field(default=0, compare=False)  # one more with each edit that changes anything

    def shelf(self, domain: str) -> Shelf:
        if shelf := self.shelves.get(domain):
            return shelf
        visited = [item for item, its in self._visit_domains.items() if its == domain]
        shelf = Shelf(
            domain,
            {item: mark for item, mark in self.marks.items() if mark.domain == domain},
            {item: self.interest[item] for item in visited},
            {item: self.visited[item] for item in visited if item in self.visited},
            self.preferences,
            self.catalogs.get(domain) or no_catalog(domain),
        )
        if len(self.shelves) >= _MAX_SHELVES and domain not in (*self.domains, *self.catalogs):
            return shelf
        return self.shelves.setdefault(domain, shelf)

    @cached_property
    def _visit_domains(self) -> dict[str, str]:
        return {visit.item: visit.domain for visit in self.visits}

    @cached_property
    def domains(self) -> list[str]:
        """Those in which the owner has anything, with the most ratings first."""
        rated = Counter(mark.domain for mark in self.marks.values() if mark.value)
        held = Counter(mark.domain for mark in self.marks.values())
        held.update(self._visit_domains.values())
        return sorted(held, key=lambda name: (-rated[name], -held[name], name != FILMS, name))

    @property
    def main_domain(self) -> str:
        return self.domains[0] if self.domains else FILMS

    def domain_of(self, item: str) -> str | None:
        """By the owner's marks and visits, by the catalogs, or by the id itself, as `books:17`."""
        if mark := self.marks.get(item):
            return mark.domain
        if item in self._visit_domains:
            return self._visit_domains[item]
        for domain, catalog in self.catalogs.items():
            if item in catalog:
                return domain
        start, colon, _ = item.partition(":")
        if colon and (start in domains.KNOWN or start in self.catalogs or start in self.domains):
            return start
        return None

    @cached_property
    def shared(self) -> Mapping[str, Profile]:
        """What others receive, for each domain in which there is anything."""
        profiles = {domain: self.shelf(domain).shared for domain in sorted(self.domains)}
        return {domain: profile for domain, profile in profiles.items() if len(profile)}

    @cached_property
    def ratings(self) -> dict[str, float]:
        return {item: mark.value for item, mark in self.marks.items() if mark.value is not None}

    @cached_property
    def derived(self) -> dict[str, float]:
        """Ratings from visits."""
        shelves = map(self.shelf, self.domains)
        return {item: value for shelf in shelves for item, value in shelf.derived.items()}

    @cached_property
    def last_place(self) -> int:
        return max((mark.place for mark in self.marks.values()), default=0)

    @property
    def entered(self) -> Entered:
        marks = [self.marks[item] for item in sorted(self.marks)]
        return Entered(marks, list(self.visits), list(self.visited.values()), self.preferences)

    def visited_as(self, item: str) -> Described:
        return self.visited.get(item) or Described(item)

    def id_in(self, domain: str, item: str) -> tuple[str, str]:
        """The domain and id for a row of a file or log, whose id may be another domain's.

        A row that names no domain is in `films`, and goes where its item is. Any other keeps its
        domain, and gets an id of its own.
        """
        known = self.domain_of(item) or domain
        if known == domain or domain == FILMS:
            return known, item
        return domain, domains.prefix(domain) + item
