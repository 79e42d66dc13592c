"""Everything that the owner entered, and the profiles that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import asdict, replace
from propcache import cached_property

from peer.items import naming
from peer.items.catalog import Catalog
from peer.items.described import Described
from peer.profile import Keys, Profile, key_of, keys_of
from peer.ratings import matching
from peer.ratings.interest import Visit
from peer.ratings.lookalikes import Lookalikes
from peer.ratings.marks import Mark, State, seen
from peer.recommend.methods import Method

SEEN_RATING = 3.5  # people watch what they expect to like, and are mostly right


class Preferences(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    method: Method | None = None  # None lets the peer choose
    share: Literal["all", "none"] = "all"
    share_interest: bool = False  # whether ratings derived from visits are shared too

    @property
    def chosen(self) -> dict[str, str | bool]:
        """Those that differ from a new peer's."""
        usual = asdict(Preferences())
        return {name: value for name, value in asdict(self).items() if value != usual[name]}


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
    catalog: Catalog = field(default_factory=Catalog)
    visited: Mapping[str, Described] = field(default_factory=dict)  # kept as a mark keeps its title

    @property
    def entered(self) -> Entered:
        marks = [self.marks[item] for item in sorted(self.marks)]
        return Entered(marks, list(self.visits), list(self.visited.values()), self.preferences)

    def resolve(self, item: str, *, titles: bool = True) -> str:
        """The id that an item has here, if this is one of its outside ids, or its title."""
        if item in self.marks or item in self.catalog or item.isdecimal():
            return item
        if alias := naming.as_alias(item):
            listed = self.catalog.recall(Described(item, aliases=alias))
            return listed or self._bearers.get(alias[0], item)
        return (titles and self.catalog.recall(Described(item, item))) or item

    @cached_property
    def _bearers(self) -> dict[str, str]:
        """A shared rating comes last and wins, so that nothing private decides where visits go."""
        marks = sorted(self.marks.values(), key=attrgetter("is_public"))
        return {alias: mark.item for mark in marks for alias in mark.aliases}

    def shared_rating_of(self, known: Described) -> Mark | None:
        """By its id or, outside the catalog, by an alias."""
        aliases = () if known.item in self.catalog else known.aliases
        items = known.item, *(self._bearers[alias] for alias in aliases if alias in self._bearers)
        for mark in filter(None, map(self.marks.get, items)):
            ids = naming.ids_of(aliases), naming.ids_of(mark.aliases)
            if mark.is_public and not naming.contradict(*ids):
                return mark
        return None

    @cached_property
    def lookalikes(self) -> Lookalikes:
        """Of what the owner marked or visited."""
        visited = (seen(self.visited_as(item)) for item in self.derived)
        return Lookalikes((*self.marks.values(), *visited), self.catalog)

    def visited_as(self, item: str) -> Described:
        return self.visited.get(item) or Described(item)

    @cached_property
    def ratings(self) -> dict[str, float]:
        return {item: mark.value for item, mark in self.marks.items() if mark.value is not None}

    @cached_property
    def derived(self) -> dict[str, float]:
        """Ratings from visits. Whatever the owner said outright wins, except a mere "seen"."""
        return {
            item: value
            for item, value in self.interest.items()
            if item not in self.marks or self.marks[item].state == "seen"
        }

    @cached_property
    def _plain(self) -> bool:
        """Whether the shared profile is all that there is, which saves building it thrice."""
        renamed = any(map(self._goes_by_alias, self.marks.values()))
        return len(self.shared) == len(self.marks) and not (self.interest or renamed)

    def _goes_by_alias(self, known: Mark | Described) -> bool:
        """A number means what the catalog says. Until one does, such items go out by an alias."""
        return bool(known.aliases) and known.item not in self.catalog and key_of(known.item) >= 0

    def shared_value(self, item: str) -> float | None:
        """The rating that others receive for an item, if any."""
        if self.preferences.share == "none":
            return None
        if (mark := self.marks.get(item)) and mark.is_public:
            return mark.value
        # A private mark must not show even as the gap that it leaves among derived ratings.
        return self.interest.get(item) if self.preferences.share_interest else None

    @cached_property
    def shared(self) -> Profile:
        """What others receive. Nothing private has any effect on it."""
        public = {item: mark for item, mark in self.marks.items() if mark.is_public}
        ratings, described = {}, []
        for item in (*(item for item in self.interest if item not in public), *public):
            if (value := self.shared_value(item)) is None:
                continue
            name = item
            if item not in self.catalog:
                known = public[item].described if item in public else self.visited_as(item)
                name = known.aliases[0] if self._goes_by_alias(known) else item
                described.append(Described(name, known.title, known.aliases))
            ratings[name] = value
        return Profile.of(ratings, described)

    @cached_property
    def own(self) -> Profile:
        return self.shared if self._plain else self._profile(self.derived | self.ratings)

    @cached_property
    def taste(self) -> Profile:
        seen = {item: SEEN_RATING for item, mark in self.marks.items() if mark.state == "seen"}
        return self._profile(seen | self.derived | self.ratings) if seen else self.own

    @cached_property
    def known(self) -> Keys:
        """Every item that is no news to the owner."""
        return (
            self.shared.keys if self._plain else np.unique(keys_of([*self.marks, *self.interest]))
        )

    def _profile(self, ratings: Mapping[str, float]) -> Profile:
        marked = (mark.described for mark in self.marks.values())
        return Profile.of(ratings, (*self.visited.values(), *marked))

    def marked(
        self, known: Described, state: State, value: float | None, private: bool | None
    ) -> Mark:
        """The item's next mark. Privacy stays as it was unless told, and only a rating ends one."""
        old = self.marks.get(known.item)
        if old is None:
            listed = self.catalog.get(known.item)
            old = Mark(known.item, title=known.title, aliases=naming.aliases_of(known))
            if listed:
                old = matching.moved(old, listed)
            elif len(self.catalog) and not known.item.isdecimal():
                doubts = self.catalog.look_up(naming.worded(old.described)).items
                old = replace(old, candidates=doubts)
        elif old.value is not None and value is None:
            return old
        return replace(
            old, state=state, value=value, private=old.private if private is None else private
        )
