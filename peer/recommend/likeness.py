"""How much items resemble one item on their face: by genres, creator and year."""

from collections.abc import Sequence

import numpy as np

from peer.items.described import Described
from peer.items.facets import creator_code
from peer.items.titles import year_in
from peer.profile import Floats, Indices, Keys
from peer.recommend.facets import FacetIndex, judged, spelled

UNLIKE = 0.1  # the likeness of an item that has nothing in common, beside 1 for the same genres
SAME_CREATOR = 1.0
GENRES_NAMED = 3
ERA = 25.0  # an item so many years away counts half


def likeness(model: Described, indexes: Sequence[FacetIndex], keys: Keys, least: float) -> Floats:
    """From `least`, for an item that shares neither a genre nor the creator."""
    genres, year = {spelled(genre) for genre in model.genres}, year_in(model.title)

    def kinship(index: FacetIndex, places: Indices) -> Floats:
        shared = np.zeros(len(index), np.uint8)
        for genre in genres & index.genres.keys():
            shared[index.genres[genre]] += 1
        counts = index.genre_counts[places].clip(1) * float(len(genres) or 1)
        alike: Floats = (shared[places] ** 2 / counts) ** 1.5  # the cosine, cubed
        if model.creator:
            alike += SAME_CREATOR * (index.creators[places] == creator_code(model.creator))
        if year:
            years = index.years[places]
            alike /= 1 + np.where(years > 0, (years - year) / ERA, 1) ** 2
        return alike

    return least + judged(indexes, keys, kinship)


def in_common(model: Described, other: Described) -> str:
    """What they share, in words, if anything."""
    if model.creator and creator_code(model.creator) == creator_code(other.creator):
        return f"also by {other.creator}"
    genres = {spelled(genre) for genre in model.genres}
    shared = [genre for genre in other.genres if spelled(genre) in genres][:GENRES_NAMED]
    return f"also {', '.join(shared)}" if shared else ""
