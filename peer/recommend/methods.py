"""The recommenders by name. Importing this loads none of them, so commands start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from peer.recommend.evidence import Recommender

# To add a method, name it here, and define RECOMMENDER in a module of that name beside this one.
Method = Literal["most-frequent", "ridge", "community", "next"]

METHODS: tuple[Method, ...] = get_args(Method)


def recommender(method: Method) -> Recommender:
    found: Recommender = import_module(f"{__package__}.{method.replace('-', '_')}").RECOMMENDER
    return found


def usual_method(
    *, edition: bool, ratings: bool, all_voters: bool, other_tastes: bool = False
) -> Method:
    """What answers a request that names no method, for an owner with no preference.

    A handful of voters do worse than a popularity list, so an edition fills in for the rest.
    The owner's cache holds only a handful for any other taste.
    """
    if other_tastes:
        return "ridge"
    if not edition:
        return "most-frequent"
    if not ratings:
        return "community"
    return "most-frequent" if all_voters else "ridge"
