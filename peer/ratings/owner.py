"""Everything that the owner entered, and the profiles that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from peer.profile import EMPTY, Described, Keys, Profile, key_of, keys_of
from peer.ratings import identity, matching
from peer.ratings.catalog import Catalog
from peer.ratings.interest import Visit
from peer.ratings.marks import Mark, State
from peer.recommend.methods import Method

SEEN_RATING = 3.5  # people watch what they expect to like, and are mostly right


class Preferences(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    method: Method | None = None  # None lets the peer choose
    share: Literal["all", "none"] = "all"
    share_interest: bool = False  # whether ratings derived from visits are shared too


@dataclass(frozen=True)
class Owner:
    """Immutable, so that a change can be prepared and stored before anyone sees it."""

    marks: Mapping[str, Mark] = field(default_factory=dict)
    visits: tuple[Visit, ...] = ()
    interest: Mapping[str, float] = field(default_factory=dict)
    preferences: Preferences = field(default_factory=Preferences)
    catalog: Catalog = field(default_factory=Catalog)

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
        return len(self.shared) == len(self.marks) and not (self.interest or self._renamed)

    @cached_property
    def _renamed(self) -> dict[str, Described]:
        """A number means what the catalog says. Until one does, such items go out by an alias."""
        return {
            item: Described(mark.aliases[0], mark.title, mark.aliases)
            for item, mark in self.marks.items()
            if mark.aliases and item not in self.catalog and key_of(item) >= 0
        }

    @cached_property
    def shared(self) -> Profile:
        """What others receive. Nothing private has any effect on it."""
        if self.preferences.share == "none":
            return EMPTY
        public = [mark for mark in self.marks.values() if not mark.private]
        # A private mark must not show even as the gap that it leaves among derived ratings.
        ratings = dict(self.interest) if self.preferences.share_interest else {}
        described = []
        for mark in public:
            if mark.value is not None:
                known = self._renamed.get(mark.item)
                ratings[known.item if known else mark.item] = mark.value
                if known or mark.item not in self.catalog:
                    described.append(known or mark.described)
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
        return Profile.of(ratings, (mark.described for mark in self.marks.values()))

    def marked(
        self, known: Described, state: State, value: float | None, private: bool | None
    ) -> Mark:
        """The item's next mark. Privacy stays as it was unless told, and only a rating ends one."""
        old = self.marks.get(known.item)
        if old is None:
            listed = self.catalog.get(known.item)
            old = Mark(known.item, title=known.title, aliases=identity.aliases_of(known))
            old = matching.moved(old, listed) if listed else old
        elif old.value is not None and value is None:
            return old
        return replace(
            old, state=state, value=value, private=old.private if private is None else private
        )
