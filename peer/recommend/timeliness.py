"""Time in profiles: how lately each person rated, and who is worth keeping for `next`.

Nobody gains by dating ahead. Whoever's latest day lies after the reference day has all their ages
counted from their own latest, so their newest rating is one fresh vote like anybody's.
"""

from typing import NamedTuple

import numpy as np

from peer.profile import Floats, Ints, Profile
from peer.recommend.remembered import remembered
from peer.recommend.similarity import Similarity, cosine
from peer.stack import Stack

HALF_LIFE = 4.0  # days
SITTING = 2.0  # ratings in one day that count in full
BACKLOG_POWER = 1.5  # above 1, so that the more a day holds beyond that, the less it counts in all
BACKLOG = 50  # ratings in one day; such a day says nothing of what day it is
RECENT = 40  # the owner's latest items that lead anywhere
RECENCY = 2.5  # the item so many places before the latest weighs a quarter
WITNESSES = 3  # people whose latest days it takes to move the reference day, in a full cache

COSINE_WEIGHT = 0.3
ACTIVITY_WEIGHT = 2.5
HALF_ACTIVE = 1.0  # fresh votes
STRANGER = 0.05  # the similarity that somebody active has without a single item in common
SHORT = 3.0  # a profile of so many ratings has little else to offer, and counts half
LENGTH_POWER = 0.3  # a long profile is not diluted near an item, so cosine punishes it too much
TYPICAL_NORM = 600.0  # in steps


class Pace(NamedTuple):
    latest: int  # the last day with a rating, or 0
    crowds: Ints  # for each rating, how many have its day; 0 if it has none
    activity: float  # the sum of the votes, as aged on the latest day


@remembered
def pace(profile: Profile) -> Pace:
    days = profile.days
    _, places, counts = np.unique(days, return_inverse=True, return_counts=True)
    crowds = np.where(days > 0, counts[places], 0).astype(np.int32)
    latest = int(days.max(initial=0))
    return Pace(latest, crowds, float(aged(latest - days, crowds).sum()))


def aged(ages: Ints, crowds: Ints, half_life: float = HALF_LIFE) -> Floats:
    """What each rating counts as a sign of the times: at most 1, and 0 with no day."""
    alone = (SITTING / np.maximum(crowds, SITTING)) ** BACKLOG_POWER
    return np.asarray(np.where(crowds > 0, alone * np.exp2(-ages / half_life), 0.0))


def latest_days(cache: Stack, today: int) -> list[int]:
    """The latest day of each who has one, newest first. A backlog's day is passed over."""
    days = _traits(cache).sitting
    return sorted(np.minimum(days[days > 0], today).astype(int).tolist(), reverse=True)


def reference_day(cache: Stack, today: int) -> int:
    """The day that ages count from: the newest that several people have reached, or 0.

    So an old data set works, and goes on working when one member rates something today.
    """
    days = latest_days(cache, today)
    return days[min(WITNESSES - 1, len(days) // 2)] if days else 0


def recency(own: Profile) -> Floats:
    """For each of the owner's ratings, how far it says where they are heading: the latest, 1."""
    back = own.order.max(initial=0) - own.order
    return np.where((own.order > 0) & (back < RECENT), (1 + back / RECENCY) ** -2, 0.0)


@remembered
def _of_late(own: Profile) -> Profile:
    """The owner's latest items, with recency in place of stars, for `cosine` to compare."""
    steps = np.rint(250 * recency(own)).astype(np.uint8)
    keys = own.keys[steps > 0]
    named = {key: own.named[key] for key in keys[keys < 0].tolist()}
    return Profile(keys, steps[steps > 0], named, domain=own.domain)


class _Traits:
    """What timeliness needs of each profile in a stack, whoever the owner is."""

    def __init__(self, others: Stack) -> None:
        rows = np.frombuffer(b"".join(map(_row_of_traits, others.profiles))).reshape(-1, 5)
        self.latest, self.sitting, self.activity, self.length, self.to_offer = rows.T
        self._day: int | None = None

    def active(self, day: int) -> Floats:
        """The weight of how much each was rating around that day, which seldom changes."""
        if day != self._day:
            activity = self.activity * np.exp2(np.minimum(self.latest - day, 0) / HALF_LIFE)
            self._active: Floats = ACTIVITY_WEIGHT * activity / (activity + HALF_ACTIVE)
            self._day = day
        return self._active


@remembered
def _row_of_traits(profile: Profile) -> bytes:
    """As bytes, which are quicker to join than numbers are. `sitting` passes over backlogs."""
    latest, crowds, activity = pace(profile)
    sitting = profile.days[crowds < BACKLOG].max(initial=0)
    length = (profile.norm / TYPICAL_NORM) ** LENGTH_POWER
    to_offer = len(profile) / (len(profile) + SHORT)
    return np.array([latest, sitting, activity, length, to_offer], float).tobytes()


@remembered
def _traits(others: Stack) -> _Traits:
    return _Traits(others)


def timeliness(
    own: Profile,
    others: Stack,
    day: int,
    cosine: Similarity = cosine,
    similarity: Floats | None = None,
) -> Floats:
    """Higher for those who have the owner's latest items, and for those active around `day`.

    To save work, a caller may bring a quicker `cosine`, or the `similarity` that it gives.
    """
    if similarity is None:
        similarity = cosine(own, others)
    of_late, traits = _of_late(own), _traits(others)
    active = (similarity + STRANGER) * traits.active(day)
    if not len(of_late):
        return similarity + active
    lately = cosine(of_late, others) * traits.length
    return np.asarray((lately + COSINE_WEIGHT * similarity + active) * traits.to_offer)
