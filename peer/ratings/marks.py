"""A mark: what the owner entered about one item."""

from typing import Annotated, Literal

import msgspec

from peer import limits
from peer.items.described import Aliases, Described, Genres, ItemId, Title
from peer.items.domains import FILMS, Domain

Stars = Annotated[float, msgspec.Meta(ge=limits.MIN_RATING, le=limits.MAX_RATING)]
State = Literal["rated", "seen", "not-interested", "want"]
Day = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$(?!\n)")]


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """Stored with the title and aliases that the item had, so that it can be matched again."""

    item: ItemId
    value: Stars | None = None  # given exactly when the state is "rated"
    state: State = "rated"
    private: bool = False  # never shared, whatever the preferences say
    title: Title = ""
    aliases: Aliases = ()
    candidates: tuple[ItemId, ...] = ()  # catalog items that it may mean, until the owner says
    settled: bool = False  # the owner chose this item, or none, among the candidates
    domain: Domain = FILMS
    genres: Genres = ()
    creator: Title = ""
    date: Day | None = None  # when it was watched or rated
    place: Annotated[int, msgspec.Meta(ge=0, lt=2**53)] = 0  # in the owner's order; 0 is unknown
    changed: Day | None = None  # when the owner last had their say, if that is not `date`

    @property
    def described(self) -> Described:
        return Described(self.item, self.title, self.aliases, self.genres, self.creator)

    @property
    def is_public(self) -> bool:
        return self.value is not None and not self.private


def seen(known: Described, domain: str = FILMS) -> Mark:
    return Mark(**known._asdict(), state="seen", domain=domain)


# Applied all together or not at all; None removes the item's mark.
Changes = dict[str, Mark | None]
