"""What the owner enters."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from peer import limits
from peer.items.described import Aliases, ItemId, Title
from peer.ratings.interest import MAX_VISITS, Visit
from peer.ratings.marks import Stars, State
from peer.recommend.methods import Method
from peer.service.schema.common import Body, Titled


class Ratings(Struct):
    ratings: dict[str, float]


class RatingsPatch(Body):
    ratings: Annotated[dict[ItemId, Stars | None], Meta(max_length=limits.MAX_RATINGS)]
    private: bool | None = None


class Rating(Body):
    value: Stars
    private: bool | None = None
    title: Title = ""  # names an item that nobody knows yet
    aliases: Aliases = ()  # go with `title`


class Marking(Body):
    state: Literal["seen", "not-interested"]
    title: Title = ""
    aliases: Aliases = ()


class Choice(Body):
    item: ItemId | None


class Marked(Titled):
    state: State | Literal["visited"] | None = None
    value: float | None = None
    private: bool = False
    candidates: list[Titled] = field(default_factory=list)
    aliases: Aliases = ()  # outside the catalog only: what it takes to put a removed item back
    shared: float | None = None  # what others receive: for a private mark, what its visits share


class Marks(Struct):
    marks: list[Marked]


class SearchQuery(Struct):
    q: Annotated[str, Meta(min_length=1, max_length=limits.MAX_TITLE_LENGTH)]
    n: Annotated[int, Meta(ge=1, le=100)] = 10


class Found(Struct):
    items: list[Marked]  # what resembles the text, best first
    exact: list[Marked]  # what the text names, by id or whole title
    new: Titled | None  # the item that the text would make, outside the catalog


class ImportQuery(Body):
    name: Title = "the file"
    dry_run: bool = False
    private: bool = False
    scale: Annotated[str, Meta(max_length=40)] = ""


class Events(Body):
    events: Annotated[list[Visit], Meta(max_length=MAX_VISITS)]


class Logged(Struct):
    events: int
    ratings: dict[str, float]  # derived from them


class PreferencesPatch(Body):
    method: Method | UnsetType | None = UNSET
    share: Literal["all", "none"] | UnsetType = UNSET
    share_interest: bool | UnsetType = UNSET
