"""A small generated population in which everybody's genre is known."""

import numpy as np

from bootstrap.data.dataset import Dataset
from peer.profile import Profile
from peer.recommend.evidence import Evidence, Neighbor

GENRES = 4
PER_GENRE = 30
FLOP = 999  # half of the people have it, and all of them dislike it


def genre(number):
    return range(number * PER_GENRE, (number + 1) * PER_GENRE)


def population(users=200):
    """Each loves 18 items of their own genre, and dislikes 6 of the next one."""
    rng = np.random.default_rng(0)
    ratings = {}
    for user in range(users):
        own = {str(item): 5.0 for item in rng.choice(genre(user % GENRES), 18, replace=False)}
        other = rng.choice(genre((user + 1) % GENRES), 6, replace=False)
        flop = {str(FLOP): 1.0} if rng.random() < 0.5 else {}
        ratings[str(user)] = own | {str(item): 2.0 for item in other} | flop
    return Dataset.from_ratings("tastes", ratings)


def stars(items, value=5.0):
    return dict.fromkeys(items, value)


def profile(ratings):
    return Profile.of({str(item): value for item, value in ratings.items()})


def evidence(own, *neighbors, seen=None, **more):
    """Neighbours are (ratings, similarity) pairs."""
    taste = profile(own | (seen or {}))
    cache = [Neighbor(str(n), profile(r), weight) for n, (r, weight) in enumerate(neighbors)]
    return Evidence(profile(own), taste, taste.keys, cache, **more)
