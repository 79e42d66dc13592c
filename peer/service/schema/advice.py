"""Recommendations, predictions and neighbours."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from peer import limits
from peer.items.described import Genre
from peer.items.domains import Domain
from peer.recommend.methods import Method

Year = Annotated[int, Meta(ge=1, le=9999)]


class InDomain(Struct):
    domain: Domain | UnsetType = UNSET


class RecommendationQuery(Struct):
    n: Annotated[int, Meta(ge=1, le=limits.MAX_RECOMMENDATIONS)] = 10
    method: Method | UnsetType = UNSET
    explain: bool = False
    default: Method | UnsetType = UNSET  # the method if neither the query nor the owner names one
    domain: Domain | UnsetType = UNSET
    genre: Genre | UnsetType = UNSET
    since: Year | UnsetType = UNSET
    until: Year | UnsetType = UNSET


class Recommendation(Struct):
    item: str
    title: str | None
    score: int | float
    domain: str
    year: int | None
    genres: list[str]
    voters: list[str] | UnsetType = UNSET
    reason: str | UnsetType = UNSET


class Recommendations(Struct):
    method: Method
    items: list[Recommendation]
    reason: str | UnsetType = UNSET  # why the list is empty


class MethodInWords(Struct):
    method: Method
    label: str
    about: str


class Methods(Struct):
    methods: list[MethodInWords]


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
    name: str | None


class Neighbors(Struct):
    neighbors: list[Neighbor]
