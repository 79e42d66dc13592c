"""Recommendations, predictions and neighbours."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from peer import limits
from peer.recommend.methods import Method


class RecommendationQuery(Struct):
    n: Annotated[int, Meta(ge=1, le=limits.MAX_RECOMMENDATIONS)] = 10
    method: Method | UnsetType = UNSET
    explain: bool = False
    default: Method | UnsetType = UNSET  # the method if neither the query nor the owner names one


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
