"""Which ratings a trial hides, to see whether they are then recommended."""

from typing import Literal, NamedTuple

import numpy as np

from bootstrap.data.dataset import DAY, Dataset, Mask
from peer.errors import InputError

Hide = Literal["random", "last", "future"]
Hidden = list[tuple[str, float] | None]  # for each user, an item and its stars

MIN_RATINGS = 5  # of a user who is tested on the last or the future
MIN_PAST = 3  # of those, before the cut
CUTS = (0.7, 0.8, 0.9)  # shares of all ratings that lie before the cut; seeds take them in turn
HORIZON = 14 * DAY


class Split(NamedTuple):
    train: Dataset
    hidden: Hidden


def split(data: Dataset, hide: Hide, seed: int) -> Split:
    if len(data.values) == len(data.users):
        raise InputError(f"No user of {data.name} has two ratings, so none can be hidden.")
    if hide == "random":
        return Split(*data.shuffled(seed).all_but_one(np.random.default_rng(seed)))
    if hide == "last":
        return last(data.shuffled(seed))
    return future(data.shuffled(seed), CUTS[seed % len(CUTS)])


def last(data: Dataset) -> Split:
    """Hide each user's last rating. Where there are no times, that is their last row."""
    data = data.in_row_order()
    sizes = np.diff(data.indptr)[data.rows]
    hidden = (data.order == sizes) & (sizes >= MIN_RATINGS)
    if not hidden.any():
        raise InputError(f"No user of {data.name} has {MIN_RATINGS} ratings, so none is tested.")
    return Split(data.without(hidden), _listed(data, hidden))


def future(data: Dataset, share: float) -> Split:
    """Cut everybody at one moment, and test each user on their first rating soon after it."""
    if data.times is None:
        raise InputError(f"{data.name} has no times, so it has no future. Try --hide last.")
    cut = np.quantile(data.times[data.times > 0], share)
    later, rows = data.times > cut, data.rows
    past = np.bincount(rows[~later], minlength=len(data.users))[rows]
    tested = (past >= MIN_PAST) & (np.diff(data.indptr)[rows] >= MIN_RATINGS)
    hidden = tested & (data.order == past + 1) & (data.times <= cut + HORIZON)
    if not hidden.any():
        raise InputError(
            f"No user of {data.name} has {MIN_PAST} ratings before the cut and one in the"
            f" {HORIZON // DAY} days after it. Try --hide last."
        )
    return Split(data.without(later), _listed(data, hidden))


def _listed(data: Dataset, mask: Mask) -> Hidden:
    hidden: Hidden = [None] * len(data.users)
    picked = (part[mask].tolist() for part in (data.rows, data.columns, data.values))
    for user, column, stars in zip(*picked, strict=True):
        hidden[user] = data.items[column], stars
    return hidden
