from dataclasses import replace

import numpy as np
import pytest

from bootstrap.frac.build import build
from bootstrap.lab import frac_evaluation
from peer.recommend.prediction import Predictor
from tests.tastes import FLOP, evidence, genre, population, stars

DATA = population()
BUILT = build(DATA, 4)
OWN = stars(genre(0)[:12]) | stars(genre(1)[:6], 2.0)


def predict(given, communities, *items):
    return Predictor(replace(given, communities=communities)).predict(np.array(items))


def test_the_community_alone_predicts_the_owners_side_of_a_divided_opinion():
    critic = stars(genre(3)[:12]) | stars(genre(0)[:6], 2.0)
    (fans,), (critics,) = (predict(evidence(own), BUILT, 20) for own in (OWN, critic))
    assert fans > 4.4
    assert critics < 3.6


def test_a_harsher_owner_gets_lower_predictions():
    harsh = {item: value - 1 for item, value in OWN.items()}
    gap = predict(evidence(OWN), BUILT, 50) - predict(evidence(harsh), BUILT, 50)
    assert gap == pytest.approx(1, abs=0.2)


def test_an_owner_with_no_ratings_gets_the_general_opinion():
    liked, flop = predict(evidence({}), BUILT, 20, FLOP)
    assert liked > 3.5
    assert flop < 1.5


@pytest.mark.parametrize("value", [5.0, 0.5])
def test_predictions_are_clamped_to_the_scale(value):
    given = evidence(stars(range(30, 120), value))
    predicted = Predictor(replace(given, communities=BUILT)).predict(BUILT.keys)
    assert predicted.min() >= 0.5
    assert predicted.max() <= 5
    assert value in predicted


@pytest.mark.parametrize("communities", [None, BUILT], ids=["alone", "with communities"])
def test_a_neighbour_who_agrees_outweighs_one_who_disagrees(communities):
    own = {item: 1.0 + 4 * (item % 2) for item in range(60)}
    opposite = {item: 6 - value for item, value in own.items()}
    given = evidence(own, (own | {70: 5, 71: 1}, 0.5), (opposite | {70: 1, 71: 5}, 0.5))
    liked, disliked = predict(given, communities, 70, 71)
    assert liked > disliked + 0.5


@pytest.mark.parametrize("communities", [None, BUILT], ids=["alone", "with communities"])
def test_only_an_item_that_nobody_knows_has_no_prediction(communities):
    theirs, mine, nobodys = predict(evidence({600: 2}, ({500: 5}, 0.1)), communities, 500, 600, 700)
    assert theirs > 4
    assert mine == 2
    assert np.isnan(nobodys)
    assert np.isnan(predict(evidence({}), communities, 700)).all()


def test_every_method_of_the_evaluation_beats_the_mean():
    jobs = frac_evaluation.mae_jobs(DATA)
    rows = jobs[0]()
    assert (len(jobs), len(rows)) == (5, 6)
    assert max(row["mae"] for row in rows) < 0.8 * np.abs(DATA.values - DATA.values.mean()).mean()


def test_the_evaluation_never_learns_from_the_tested_ratings():
    noise = replace(DATA, values=np.random.default_rng(0).choice([1.0, 5.0], len(DATA.values)))
    assert min(row["mae"] for row in frac_evaluation.mae_jobs(noise)[0]()) > 1.9


def test_a_folders_own_folds_are_used(tmp_path):
    for fold in range(1, 6):
        lines = [f"{fold}\t{item}\t{value}\t0\n" for item, value in DATA.ratings(fold).items()]
        (tmp_path / f"u{fold}.test").write_text("".join(lines))
    for fold, job in enumerate(frac_evaluation.mae_jobs(DATA, tmp_path), 1):
        _, tested, name = job.args
        assert name == f"u{fold}"
        assert (tested == (DATA.rows == fold)).all()


def test_timings_cover_every_method_and_size():
    rows = [row for job in frac_evaluation.timing_jobs([(60, 20)], [(400, 10)]) for row in job()]
    assert [row["users"] for row in rows] == [60] * 4 + [400]
    assert len({row["method"] for row in rows}) == 5
