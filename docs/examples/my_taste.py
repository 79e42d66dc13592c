"""A similarity of your own: `swarmix simulate --data sample --similarity my_taste:agreement`."""

from collections.abc import Mapping


def agreement(mine: Mapping[str, float], theirs: Mapping[str, float]) -> float:
    """How much of my list they agree with: 1 for the same stars, down to -1 for four apart.

    It is negative for opposite tastes, and asymmetric, since only my list's length counts.
    """
    shared = (item for item in mine if item in theirs)
    return sum(1 - abs(mine[item] - theirs[item]) / 2 for item in shared) / len(mine)
