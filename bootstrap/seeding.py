"""One user of a data set, as the request that gives a peer their ratings."""

from collections.abc import Mapping

from peer.ratings import days
from peer.service.schema import RatingsPatch


def seeding(ratings: Mapping[str, float], history: Mapping[str, int], domain: str) -> RatingsPatch:
    """`history` is as `Dataset.history` gives it. What it does not date gets no day, not today."""
    dates = {item: days.named(day) for item, day in history.items() if day}
    in_order: dict[str, float | None] = {item: ratings[item] for item in history or ratings}
    return RatingsPatch(in_order, domain=domain, date=None, dates=dates, ordered=bool(history))
