"""The shapes of the owner's API. They validate requests, and `/openapi.json` is made from them."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from peer import limits
from peer.profile import Aliases, ItemId, Title
from peer.ratings.interest import MAX_VISITS, Visit
from peer.ratings.marks import Stars, State
from peer.recommend.methods import Method


class Body(Struct, forbid_unknown_fields=True):
    """A misspelt "private" must fail, not share."""


class Problem(Struct):
    """RFC 9457."""

    type: str
    title: str
    status: int
    detail: str


class RecommendationQuery(Struct):
    n: Annotated[int, Meta(ge=1, le=limits.MAX_RECOMMENDATIONS)] = 10
    method: Method | UnsetType = UNSET
    explain: bool = False


class Recommendation(Struct):
    item: str
    title: str | None
    score: int | float
    voters: list[str] | UnsetType = UNSET
    reason: str | UnsetType = UNSET


class Recommendations(Struct):
    method: Method
    items: list[Recommendation]
    reason: str | UnsetType = UNSET  # why the list is empty


class Prediction(Struct):
    item: str
    value: float


class Neighbor(Struct):
    id: str
    address: str | None
    timestamp: float
    similarity: float
    reachable: bool
    ratings: int


class Neighbors(Struct):
    neighbors: list[Neighbor]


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


class Titled(Struct):
    item: str
    title: str | None


class Marked(Titled):
    state: State | Literal["visited"] | None = None
    value: float | None = None
    private: bool = False
    candidates: list[Titled] = []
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


class SharedItem(Titled):
    value: float
    aliases: list[str]


class Shared(Struct):
    """The owner's entry, decoded from the very bytes that others receive."""

    id: str
    address: str | None
    timestamp: float
    items: list[SharedItem]


class Community(Struct):
    index: int
    size: int


class Status(Struct):
    id: str
    address: str
    cycle: int
    ratings: int
    cache: int
    bytes_sent: int
    bytes_received: int
    state: Literal["alone", "joining", "connected", "cut-off"]
    summary: str  # the state and any trouble, in plain words
    problem: str | None
    voters: int
    shared: int
    unsettled: int
    behind_nat: bool
    protocol: str
    founder: bool
    edition: int
    catalog: int
    community: Community | None


class Invite(Struct):
    invite: str
    addresses: list[str]
    warning: str | None


class Buddies(Body):
    buddies: Annotated[list[Annotated[str, Meta(max_length=260)]], Meta(max_length=32)]


class Published(Struct):
    edition: int
    catalog: int
    bytes: int


class Left(Struct):
    left: bool
    told: int  # how many peers took the withdrawal


class Token(Struct):
    token: str


class Health(Struct):
    status: Literal["ok"] = "ok"
