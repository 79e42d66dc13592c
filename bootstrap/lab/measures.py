"""How good top-ten lists are, whoever made them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bootstrap.lab.splits import Hidden

TOP_N = 10

Lists = Mapping[int, Sequence[str]]  # by user: items, best first


class Quality(NamedTuple):
    hit_rate: float
    ndcg: float
    coverage: float  # the share of all items that are in anybody's list


def quality(lists: Lists, hidden: Hidden, items: int) -> Quality:
    """Of the lists of the users from whom an item is hidden."""
    tested = [(pair[0], listed) for user, listed in lists.items() if (pair := hidden[user])]
    gains = [1 / math.log2(listed.index(item) + 2) for item, listed in tested if item in listed]
    shown = {item for _, listed in tested for item in listed}
    users = max(len(tested), 1)
    return Quality(len(gains) / users, sum(gains) / users, len(shown) / items)
