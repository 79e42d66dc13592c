"""One change to the owner's side, and the owner that it makes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from peer import limits
from peer.errors import InputError
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.items.domains import FILMS, prefix
from peer.ratings import matching
from peer.ratings.interest import MAX_VISITS, Visit, interest, joined
from peer.ratings.marks import Changes, Mark
from peer.ratings.owner import Owner, Preferences
from peer.ratings.step import Step

RESUME = "resume"  # the fact that the owner stopped sharing only in order to leave


@dataclass(frozen=True)
class Edit:
    """Applied whole or not at all."""

    changes: Changes = field(default_factory=dict)
    visits: Sequence[Visit] = ()
    visited: Mapping[str, Described] = field(default_factory=dict)  # what their ids mean
    clear_visits: bool = False  # before the new ones go in
    preferences: Preferences | None = None
    catalogs: Mapping[str, Catalog] = field(default_factory=dict)  # new ones, by domain
    facts: Mapping[str, object] = field(default_factory=dict)  # stored along with it
    removed: Changes = field(default_factory=dict)  # to the removals that are remembered
    name: str = ""  # what `swarmix undo` calls it. With none, it cannot be undone
    drop_steps: int = 0  # how many of the latest steps leave the history
    step: Step | None = None  # which joins the history; worked out when the edit is stored

    def applied(self, old: Owner, now: float) -> Owner:
        owner = self._with_visits(old, now)
        if self.changes or self.removed:
            marks, removed = _changed(old.marks, self.changes), _changed(old.removed, self.removed)
            marked = [*map(old.marks.get, self.changes), *self.changes.values()]
            shelves = _without(owner, {mark.domain for mark in marked if mark})
            owner = replace(shelves, marks=marks, removed=removed)
        if self.catalogs:
            catalogs = {**old.catalogs, **self.catalogs}
            owner = replace(_without(owner, self.catalogs), catalogs=catalogs)
        if self.preferences and self.preferences != old.preferences:
            owner = replace(owner, preferences=self.preferences, shelves={})
        if owner is old:
            return old
        _check_limits(owner)
        return replace(owner, revision=old.revision + 1)

    def _with_visits(self, old: Owner, now: float) -> Owner:
        if not (self.visits or self.clear_visits):
            return old
        kept = Owner() if self.clear_visits else old
        visits = joined([*kept.visits, *self.visits])
        if len(visits) > MAX_VISITS:
            raise InputError(f"The log holds at most {MAX_VISITS:,} events. Clear it first.")
        named = {item: k for item, k in self.visited.items() if k.title or k.aliases}
        visited = {**kept.visited, **named}
        touched = {visit.domain for visit in set(visits).symmetric_difference(old.visits)}
        touched |= {v.domain for v in visits if visited.get(v.item) != old.visited.get(v.item)}
        values = {v.item: old.interest[v.item] for v in visits if v.domain not in touched}
        values |= interest_by_domain([visit for visit in visits if visit.domain in touched], now)
        return replace(_without(old, touched), visits=visits, interest=values, visited=visited)

    def gathering(self, owner: Owner) -> Edit:
        """The same edit, in which a new shared rating draws its item's visits to its own id."""
        if not (self.changes and owner.visited) or self.visits or self.clear_visits:
            return self
        new = Owner({item: m for item, m in self.changes.items() if m}, catalogs=owner.catalogs)
        names = {}
        for domain in new.domains:
            shelf = owner.shelf(domain)
            for item, known in shelf.visited.items():
                mark = item not in shelf.catalog and new.shelf(domain).shared_rating_of(known)
                if mark and mark.item != item:
                    names[item] = mark.described
        return self.renaming(owner, names)

    def preferring(self, owner: Owner, chosen: Mapping[str, object]) -> Edit:
        """The same edit with some preferences. Sharing that is chosen outlasts a pending leave."""
        if not chosen:
            return self
        facts = {**self.facts, RESUME: False} if "share" in chosen else self.facts
        return replace(self, preferences=structs.replace(owner.preferences, **chosen), facts=facts)

    def logging(self, visits: Sequence[Visit], names: Mapping[str, Described]) -> Edit:
        """The same edit with these visits, each to the item that `names` gives for its id."""
        renamed = [structs.replace(visit, item=names[visit.item].item) for visit in visits]
        return replace(self, visits=renamed, visited={k.item: k for k in names.values()})

    def renaming(self, owner: Owner, names: Mapping[str, Described]) -> Edit:
        """The same edit, with some of the owner's visited items under other names."""
        before = {item: owner.visited_as(item) for item in owner.interest}
        after = {item: names.get(item, known) for item, known in before.items()}
        if after == before:
            return self
        return replace(self.logging(owner.visits, after), clear_visits=True)


def _changed(marks: Mapping[str, Mark], changes: Changes) -> Mapping[str, Mark]:
    return {item: mark for item, mark in {**marks, **changes}.items() if mark} if changes else marks


def _without(owner: Owner, domains: Iterable[str]) -> Owner:
    """The same owner, with these domains' shelves yet to be made."""
    shelves = owner.shelves.copy()
    for domain in domains:
        shelves.pop(domain, None)
    return replace(owner, shelves=shelves)


def _check_limits(owner: Owner) -> None:
    if len(owner.marks) + len(owner.interest.keys() - owner.marks.keys()) > limits.MAX_RATINGS:
        raise InputError(f"A peer holds at most {limits.MAX_RATINGS:,} rated or marked items.")
    if len(owner.domains) > limits.MAX_DOMAINS:
        raise InputError(f"A peer holds items of at most {limits.MAX_DOMAINS} domains.")


def interest_by_domain(visits: Sequence[Visit], now: float) -> dict[str, float]:
    values: dict[str, float] = {}
    for domain in sorted({visit.domain for visit in visits}):
        values |= interest((visit for visit in visits if visit.domain == domain), now)
    return values


def visiting(
    owner: Owner, visits: Sequence[Visit], described: Mapping[str, Described] | None = None
) -> Edit:
    """Log new visits, each to the item that its id means. `described` may tell more of an id."""
    names = {}
    for given_domain, given in dict.fromkeys((visit.domain, visit.item) for visit in visits):
        domain, item = owner.id_in(given_domain, given)
        shelf = owner.shelf(domain)
        known = shelf.visited.get(item) or (described or {}).get(item) or Described(item)
        spelled = matching.spelled_out(known, shelf.catalog)
        mark = shelf.shared_rating_of(known) or shelf.shared_rating_of(spelled)
        followed = matching.follow([known], {item: mark} if mark else {}, shelf.catalog)
        names[given_domain, given] = domain, followed[item]
    logged = []
    for visit in visits:
        domain, known = names[visit.domain, visit.item]
        logged.append(structs.replace(visit, item=known.item, domain=domain))
    return Edit(visits=logged, visited={known.item: known for _, known in names.values()})


def under(owner: Owner, domain: str, catalog: Catalog) -> Edit:
    """Take up a domain's catalog. Marks and visits go on meaning what they meant."""
    shelf = owner.shelf(domain)
    placed = matching.rematch(shelf.marks, catalog)
    names = matching.follow(map(shelf.visited_as, shelf.interest), placed, catalog)
    marks = {mark.item: mark for mark in placed.values()}
    changes = matching.changes_between(shelf.marks, marks)
    # An item of another domain may have been given an id that now is the catalog's.
    for other in map(owner.shelf, set(owner.domains) - {domain}):
        for item in filter(catalog.__contains__, {*other.marks, *other.interest}):
            name = matching.free_id((prefix(other.domain) + item,), FILMS, owner.marks, catalog)
            names[item] = other.visited_as(item)._replace(item=name)
            if mark := other.marks.get(item):
                changes = {item: None, name: structs.replace(mark, item=name)} | changes
    return Edit(changes, catalogs={domain: catalog}).renaming(owner, names)
