"""The built-in sample: real films, and generated raters who each favour a few tastes."""

from collections.abc import Collection
from datetime import UTC, datetime
from importlib.resources import files

import numpy as np

from bootstrap.data.dataset import Dataset
from peer.imports.tables import read_rows
from peer.items.described import Described
from peer.items.titles import parse
from peer.limits import MAX_RATING, MIN_RATING
from peer.profile import Floats

NAME = "sample (generated raters)"
RATERS = 400

# Tastes that go together. Raters take turns, so that even two dozen have neighbours.
CIRCLES = (
    ("scifi", "action", "fantasy", "anime"),
    ("romance", "comedy", "musical", "family"),
    ("crime", "thriller", "horror"),
    ("arthouse", "classic", "indie", "history"),
)
TASTES = [taste for circle in CIRCLES for taste in circle]

_SEED = 2006
_FEWEST, _MOST = 25, 90
_FIRST_YEAR, _LAST_YEAR = 2020, 2024  # of the ratings
_GENRES = {"scifi": "Sci-Fi", "anime": "Animation"}  # the others are named as their tastes


def sample(raters: int = RATERS) -> Dataset:
    """Each rater has a random stream of their own, so the first N never depend on the rest."""
    table = files(__package__).joinpath("films.tsv").read_bytes()
    _credit, _header, *films = (row.cells for row in read_rows(table, "films.tsv"))
    items, titles, fames, tastes = zip(*films, strict=True)
    fame = np.array(fames, float)
    appeal = np.array([_appeal(own.split()) for own in tastes])
    ratings = {
        str(rater + 1): {items[film]: stars for film, stars in _rate(rater, appeal, fame).items()}
        for rater in range(raters)
    }
    years = {item: parse(title).year or 0 for item, title in zip(items, titles, strict=True)}
    times = {rater: _when(int(rater), own, years) for rater, own in ratings.items()}
    described = [
        Described(item, title, genres=tuple(_GENRES.get(t) or t.title() for t in own.split()))
        for item, title, own in zip(items, titles, tastes, strict=True)
    ]
    return Dataset.from_ratings(NAME, ratings, described, times)


def _when(rater: int, films: Collection[str], years: dict[str, int]) -> dict[str, float]:
    """A film that comes out in the sample's years is mostly watched soon, any other at any time."""
    rng, released = np.random.default_rng([_SEED, rater, 1]), np.array([years[f] for f in films])
    start = np.array([_new_year(max(years[film], _FIRST_YEAR)) for film in films])
    wait = rng.random(len(films)) ** np.where(released >= _FIRST_YEAR, 3, 1)
    times = start + wait * (_new_year(_LAST_YEAR + 1) - start)
    return dict(zip(films, np.floor(times).tolist(), strict=True))


def _new_year(year: int) -> float:
    return datetime(year, 1, 1, tzinfo=UTC).timestamp()


def _appeal(tastes: list[str]) -> Floats:
    """How much a film offers to each taste: most to the first that it is labelled with."""
    appeal = np.zeros(len(TASTES))
    appeal[[TASTES.index(taste) for taste in tastes]] = [1] + [0.5] * (len(tastes) - 1)
    return appeal


def _rate(rater: int, appeal: Floats, fame: Floats) -> dict[int, float]:
    rng = np.random.default_rng([_SEED, rater])
    circle = [TASTES.index(taste) for taste in CIRCLES[rater % len(CIRCLES)]]
    liking = np.zeros(len(TASTES))
    liking[rng.integers(len(TASTES))] = 0.5  # a sideline, which links the circles
    liking[circle] = rng.permutation([1.0, 0.9, 0.7, 0.5][: len(circle)])
    fit = np.minimum(appeal @ liking, 1)

    # People watch what suits them and what is famous, and then rate mostly by the first.
    chance = np.exp(5 * fit + 0.6 * fame)
    count = round(rng.triangular(_FEWEST, 35, _MOST))
    seen = rng.choice(len(fame), count, replace=False, p=chance / chance.sum())
    generosity = rng.normal(0, 0.3)
    stars = 1.9 + 1.8 * fit[seen] + 0.15 * fame[seen] + generosity + rng.normal(0, 0.5, count)
    halves = np.clip(np.rint(2 * stars) / 2, MIN_RATING, MAX_RATING)
    return dict(zip(seen.tolist(), halves.tolist(), strict=True))
