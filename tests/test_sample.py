import re

import numpy as np

from bootstrap.data.load import load
from bootstrap.data.sample import CIRCLES, sample


def test_the_sample_says_that_it_is_generated_and_is_well_formed():
    data = load("sample")
    assert data.name == "sample (generated raters)"
    assert len(data.users) == 400
    titles = {known.title for known in data.described}
    assert len(titles) == len(data.described) >= 300
    assert "The Matrix (1999)" in titles
    assert all(re.fullmatch(r".+ \((19|20)\d\d\)", title) for title in titles)
    assert set(np.diff(data.indptr)) <= set(range(25, 91))
    assert all(known.genres for known in data.described)
    years = np.array([int(known.title[-5:-1]) for known in data.described])
    released = dict(zip((known.item for known in data.described), years, strict=True))
    rated = data.days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
    assert set(rated) == set(range(2020, 2025))
    assert (rated >= np.array([released[item] for item in data.items])[data.columns]).all()
    assert set(data.values * 2) <= set(range(1, 11))


def test_the_first_raters_do_not_depend_on_how_many_follow():
    few, many = sample(10), sample(50)
    assert [few.ratings(user) for user in range(10)] == [many.ratings(user) for user in range(10)]
    assert list(few.history(9).items()) == list(many.history(9).items())


def test_two_dozen_raters_already_form_neighbourhoods():
    ratings = sample(24).matrix().toarray()
    unit = ratings / np.linalg.norm(ratings, axis=1, keepdims=True)
    nearest = np.argsort(np.eye(24) - unit @ unit.T)[:, :3]
    circles = np.arange(24) % len(CIRCLES)
    assert (circles[nearest] == circles[:, None]).mean() > 0.9
