"""One change to the owner's side, and the owner that it makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from peer import limits
from peer.errors import InputError
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.ratings import matching
from peer.ratings.interest import MAX_VISITS, Visit, interest
from peer.ratings.marks import Changes
from peer.ratings.owner import Owner, Preferences

RESUME = "resume"  # the fact that the owner stopped sharing only in order to leave


@dataclass(frozen=True)
class Edit:
    """Applied whole or not at all."""

    changes: Changes = field(default_factory=dict)
    visits: Sequence[Visit] = ()
    visited: Mapping[str, Described] = field(default_factory=dict)  # what their ids mean
    clear_visits: bool = False  # before the new ones go in
    preferences: Preferences | None = None
    catalog: Catalog | None = None
    facts: Mapping[str, object] = field(default_factory=dict)  # stored along with it

    def applied(self, old: Owner, now: float) -> Owner:
        new: dict[str, object] = {}
        if self.changes:
            new["marks"] = {item: m for item, m in {**old.marks, **self.changes}.items() if m}
        if self.preferences:
            new["preferences"] = self.preferences
        if self.catalog is not None:
            new["catalog"] = self.catalog
        if self.visits or self.clear_visits:
            kept = Owner() if self.clear_visits else old
            visits = tuple(dict.fromkeys([*kept.visits, *self.visits]))
            if len(visits) > MAX_VISITS:
                raise InputError(f"The log holds at most {MAX_VISITS:,} events. Clear it first.")
            named = {item: k for item, k in self.visited.items() if k.title or k.aliases}
            visited = {**kept.visited, **named}
            new |= {"visits": visits, "interest": interest(visits, now), "visited": visited}
        owner = replace(old, **new) if new else old  # type: ignore[arg-type]
        if len(owner.known) > limits.MAX_RATINGS:
            raise InputError(f"A peer holds at most {limits.MAX_RATINGS:,} rated or marked items.")
        return owner

    def gathering(self, owner: Owner) -> "Edit":
        """The same edit, in which a new shared rating draws its item's visits to its own id."""
        if not (self.changes and owner.visited) or self.visits or self.clear_visits:
            return self
        new = Owner({item: m for item, m in self.changes.items() if m}, catalog=owner.catalog)
        loose = (known for item, known in owner.visited.items() if item not in owner.catalog)
        found = ((known.item, new.shared_rating_of(known)) for known in loose)
        names = {item: mark.described for item, mark in found if mark and mark.item != item}
        return self.renaming(owner, names)

    def preferring(self, owner: Owner, chosen: Mapping[str, object]) -> "Edit":
        """The same edit with some preferences. Sharing that is chosen outlasts a pending leave."""
        if not chosen:
            return self
        facts = {**self.facts, RESUME: False} if "share" in chosen else self.facts
        return replace(self, preferences=structs.replace(owner.preferences, **chosen), facts=facts)

    def logging(self, visits: Sequence[Visit], names: Mapping[str, Described]) -> "Edit":
        """The same edit with these visits, each to the item that `names` gives for its id."""
        renamed = [structs.replace(visit, item=names[visit.item].item) for visit in visits]
        return replace(self, visits=renamed, visited={k.item: k for k in names.values()})

    def renaming(self, owner: Owner, names: Mapping[str, Described]) -> "Edit":
        """The same edit, with some of the owner's visited items under other names."""
        before = {item: owner.visited_as(item) for item in owner.interest}
        after = {item: names.get(item, known) for item, known in before.items()}
        if after == before:
            return self
        return replace(self.logging(owner.visits, after), clear_visits=True)


def visiting(owner: Owner, visits: Sequence[Visit]) -> dict[str, Described]:
    """The item that each id among new visits means."""
    items = [owner.visited_as(item) for item in dict.fromkeys(visit.item for visit in visits)]
    marks = {}
    for known in items:
        itself = owner.shared_rating_of(known)
        if mark := itself or owner.shared_rating_of(matching.spelled_out(known, owner.catalog)):
            marks[known.item] = mark
    return matching.follow(items, marks, owner.catalog)


def under(owner: Owner, catalog: Catalog) -> Edit:
    """Take up a catalog. Marks and visits go on meaning what they meant."""
    placed = matching.rematch(owner.marks, catalog)
    changes = matching.changes_between(owner.marks, {mark.item: mark for mark in placed.values()})
    names = matching.follow(map(owner.visited_as, owner.interest), placed, catalog)
    return Edit(changes, catalog=catalog).renaming(owner, names)
