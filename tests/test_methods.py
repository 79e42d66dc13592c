"""The contract of a recommender. Every registered method is held to all of it."""

from dataclasses import replace

import numpy as np
import pytest

from bootstrap.frac.build import build
from peer.profile import EMPTY
from peer.recommend.evidence import Neighbor, top
from peer.recommend.methods import METHODS, recommender
from peer.recommend.prediction import Predictor
from tests.tastes import evidence, genre, population, profile, stars

BUILT = build(population(), 4)
OWN = stars(genre(0)[:8])


@pytest.fixture(params=METHODS)
def method(request):
    return recommender(request.param)


@pytest.fixture(params=[None, BUILT], ids=["no edition", "an edition"])
def given(request):
    """Nine friends, each with some of the owner's items, some in common and some of their own."""
    rng = np.random.default_rng(1)
    friends = []
    for n in range(9):
        items = [*rng.choice(genre(0), 14, replace=False).tolist(), 500 + n, 600 + n // 2]
        friends.append((stars(items, 4.0) | {700: 1.0}, 0.5 - n / 50))
    return evidence(OWN, *friends, communities=request.param)


def listed(method, given, n=1000):
    return top(method.score(given), given.excluded, n, str)


def joined(given, *others):
    cache = sorted([*given.neighbors, *others], key=lambda neighbor: -neighbor.similarity)
    return replace(given, neighbors=cache)


def test_scores_are_positive_and_each_item_comes_once(method, given):
    keys, scores, *_ = method.score(given)
    assert len(set(keys.tolist())) == len(keys) == len(scores)
    assert np.isfinite(scores).all()
    assert (scores > 0).all()
    assert len(keys) or not (method.reads(given) or given.communities)


def test_nothing_known_or_only_disliked_is_listed(method, given):
    assert not {*OWN, 700} & {key for key, _ in listed(method, given)}


def test_with_no_evidence_there_is_no_list_and_it_says_why(method):
    for given in evidence({}), evidence(OWN):
        assert listed(method, given) == []
        assert "swarmix " in method.why_empty(given)


def test_an_owner_with_no_ratings_gets_a_list(method, given):
    new = replace(given, own=EMPTY, taste=EMPTY, excluded=EMPTY.keys)
    assert bool(listed(method, new)) == bool(listed(method, given))


def test_it_depends_on_what_it_declares_alone(method, given):
    given = replace(given, seats=4)
    edition = given.communities if method.uses_edition else None
    bare = replace(given, neighbors=method.reads(given), communities=edition)
    assert listed(method, bare) == listed(method, given)


@pytest.mark.parametrize(("similarity", "weight"), [(-1.0, 1.0), (-0.1, 2.0), (0.9, 0.0)])
def test_an_opposite_taste_or_no_trust_has_no_say(method, given, similarity, weight):
    other = Neighbor("x", profile(OWN | {20: 1, 500: 5, 900: 5}), similarity, weight=weight)
    assert listed(method, joined(given, other)) == listed(method, given)
    keys = np.array([20, 500, 900])
    before, after = (Predictor(each).predict(keys) for each in (given, joined(given, other)))
    np.testing.assert_array_equal(after, before)


def test_double_trust_counts_as_two_people(method, given):
    first, *rest = given.neighbors
    doubled = replace(given, neighbors=[first._replace(weight=2.0), *rest])
    twins = replace(given, neighbors=[first, first._replace(id="twin"), *rest])
    assert dict(listed(method, doubled)) == pytest.approx(dict(listed(method, twins)), abs=1e-3)
    before, after = (Predictor(each).predict(np.array([20, 500])) for each in (doubled, twins))
    assert after == pytest.approx(before)


def test_whoever_is_trusted_above_the_usual_always_votes(given):
    trusted = Neighbor("x", profile({900: 5}), 0.0, weight=2.0)
    voters = replace(joined(given, trusted), seats=3).voters
    assert [voter.id for voter in voters] == ["0", "1", "2", "x"]


@pytest.mark.parametrize("alike", [True, False], ids=["one list", "a list each"])
def test_many_copies_of_the_owner_with_little_weight_decide_little(method, given, alike):
    def copy(n):
        pushed = range(1000, 1010) if alike else range(1000 + 10 * n, 1010 + 10 * n)
        return Neighbor(f"copy {n}", profile(OWN | stars(pushed)), 0.99, weight=1 / 200)

    crowded = replace(joined(given, *map(copy, range(200))), seats=9)
    assert set(given.neighbors) <= set(crowded.voters)
    assert sum(key >= 1000 for key, _ in listed(method, crowded, 10)) <= 3


def test_one_unlike_members_favourites_take_few_places(method, given):
    unlike = Neighbor("x", profile({0: 4} | stars(range(1000, 1025))), 0.02)
    assert sum(key >= 1000 for key, _ in listed(method, joined(given, unlike), 10)) <= 1


def test_credit_goes_to_people_who_liked_the_item_or_to_the_edition(method, given):
    scored = method.score(given)
    for key, _ in listed(method, given):
        credit = scored.credit(key)
        assert credit.people or credit.edition == 1
        assert given.communities or not credit.edition
        assert all(person.profile.ratings()[str(key)] >= 3 for person in credit.people)
