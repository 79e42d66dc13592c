"""A mark: what the owner entered about one item."""

from typing import Annotated, Literal

import msgspec

from peer import limits
from peer.items.described import Aliases, Described, ItemId, Title

Stars = Annotated[float, msgspec.Meta(ge=limits.MIN_RATING, le=limits.MAX_RATING)]
State = Literal["rated", "seen", "not-interested"]


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """Stored with the title and aliases that the item had, so that it can be matched again."""

    item: ItemId
    value: Stars | None = None  # given exactly when the state is "rated"
    state: State = "rated"
    private: bool = False  # only ratings are ever shared, so only they need this
    title: Title = ""
    aliases: Aliases = ()
    candidates: tuple[ItemId, ...] = ()  # catalog items that it may mean, until the owner says
    settled: bool = False  # the owner chose this item, or none, among the candidates

    @property
    def described(self) -> Described:
        return Described(self.item, self.title, self.aliases)

    @property
    def is_public(self) -> bool:
        return self.value is not None and not self.private


def seen(known: Described) -> Mark:
    return Mark(known.item, state="seen", title=known.title, aliases=known.aliases)


# Applied all together or not at all; None removes the item's mark.
Changes = dict[str, Mark | None]
