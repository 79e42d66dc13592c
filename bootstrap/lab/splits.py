"""Which ratings a trial hides, to see whether they are then recommended."""

from dataclasses import replace
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from bootstrap.data.dataset import DAY, Dataset, Mask
from peer.errors import InputError

Hide = Literal["random", "last", "future"]
Hidden = list[tuple[str, float] | None]  # for each user, an item and its stars

MIN_RATINGS = 5  # of a user who takes part when the last or the future is hidden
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
    data = only(data, np.diff(data.indptr) >= MIN_RATINGS).shuffled(seed)
    if len(data.users) < 2:
        raise InputError(
            f"--hide {hide} needs two users with {MIN_RATINGS} ratings or more, and {data.name}"
            f" has {len(data.users)}."
        )
    return last(data) if hide == "last" else future(data, CUTS[seed % len(CUTS)])


def last(data: Dataset) -> Split:
    """Hide each user's last rating. Where there are no times, that is their last row."""
    data = data.in_row_order()
    hidden = data.order == np.diff(data.indptr)[data.rows]
    return Split(data.without(hidden), _listed(data, hidden))


def future(data: Dataset, share: float) -> Split:
    """Cut everybody at one moment, and test each user on their first rating soon after it.

    Those who had rated nothing by then take no part.
    """
    if data.times is None or not data.times.any():
        raise InputError(f"{data.name} has no times, so it has no future. Try --hide last.")
    cut = np.quantile(data.times[data.times > 0], share)
    later = data.times > cut
    past = np.bincount(data.rows[~later], minlength=len(data.users))
    first = data.order == past[data.rows] + 1
    hidden = first & (past[data.rows] >= MIN_PAST) & (data.times <= cut + HORIZON)
    if not hidden.any() or np.count_nonzero(past) < 2:
        raise InputError(
            f"Too few users of {data.name} have {MIN_PAST} ratings before the cut and one in the"
            f" {HORIZON // DAY} days after it. Try --hide last."
        )
    listed = _listed(data, hidden)
    return Split(only(data.without(later), past > 0), list(compress(listed, past > 0)))


def only(data: Dataset, users: Mask) -> Dataset:
    """The marked users alone. The items stay as they are."""
    fewer = data.without(~users[data.rows])
    indptr = np.append(0, fewer.indptr[1:][users])
    return replace(fewer, users=list(compress(data.users, users)), indptr=indptr)


def _listed(data: Dataset, mask: Mask) -> Hidden:
    hidden: Hidden = [None] * len(data.users)
    picked = (part[mask].tolist() for part in (data.rows, data.columns, data.values))
    for user, column, stars in zip(*picked, strict=True):
        hidden[user] = data.items[column], stars
    return hidden
