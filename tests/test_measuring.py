"""What `simulate` hides, how it judges lists, and that its lists are a daemon's."""

import numpy as np
import pytest

from bootstrap.data.dataset import DAY, Dataset
from bootstrap.data.sample import sample
from bootstrap.lab.baselines import POPULAR, RECENT_EASE, TREND, Baselines, best
from bootstrap.lab.daemon import advice_of
from bootstrap.lab.measures import quality
from bootstrap.lab.simulation import Experiment, Simulation
from bootstrap.lab.splits import split
from peer.errors import InputError
from peer.items.described import Described
from peer.recommend.methods import METHODS
from tests.tastes import population, stars
from tests.test_simulate import invoke, result


def fashions():
    """Every fifth day has an item of its own, which most people rate that day."""
    rng = np.random.default_rng(0)
    times = {
        str(user): {
            str(n): (100 + 5 * n + rng.random() * 4) * DAY
            for n in range(40)
            if rng.random() < 0.9 - n / 80
        }
        for user in range(60)
    }
    times["short"] = {"1": 100.0 * DAY, "2": 400.0 * DAY}
    ratings = {user: stars(own) for user, own in times.items()}
    return Dataset.from_ratings("fashions", ratings, times=times), times


def test_the_last_is_each_users_latest_rating():
    data, times = fashions()
    train, hidden = split(data, "last", 0)
    assert "short" not in train.users
    for number, user in enumerate(train.users):
        assert hidden[number][0] == max(times[user], key=times[user].get)
        assert set(train.ratings(number)) == set(times[user]) - {hidden[number][0]}


def test_with_no_times_the_last_is_the_last_row_and_there_is_no_future():
    data = Dataset.from_ratings("rows", {"a": stars("52341"), "b": stars("12354")})
    train, hidden = split(data, "last", 0)
    assert [item for item, _ in hidden] == ["1", "4"]
    assert list(train.history(0)) == list("5234")
    with pytest.raises(InputError, match="no times"):
        split(data, "future", 0)


@pytest.mark.parametrize(("seed", "share"), [(0, 0.7), (1, 0.8), (2, 0.9)])
def test_nothing_of_the_future_is_left_to_learn_from(seed, share):
    data, times = fashions()
    train, hidden = split(data, "future", seed)
    cut = train.times.max()
    assert len(train.values) == pytest.approx(share * (len(data.values) - 2), abs=1)
    for number, user in enumerate(train.users):
        later = sorted((time, item) for item, time in times[user].items() if time > cut)
        soon = [item for time, item in later[:1] if time < cut + 14 * DAY]
        assert soon == list((hidden[number] or ())[:1])


def test_the_measures_worked_by_hand():
    lists = {0: "abc", 1: "abc", 2: "abd", 3: "xyz"}
    hidden = [("a", 4), ("c", 4), ("e", 4), None]
    assert quality(lists, hidden, 8) == pytest.approx((2 / 3, (1 + 1 / 2) / 3, 4 / 8))


def test_baselines_are_those_that_the_data_allows_at_their_best():
    assert {TREND, RECENT_EASE}.isdisjoint(Baselines(split(population(40), "random", 0)).trials())
    trials = Baselines(split(fashions()[0], "last", 0)).trials()
    found = best([trials])
    assert found[TREND].quality.hit_rate == max(q.hit_rate for q in trials[TREND].values())
    assert found[TREND].quality.hit_rate > found[POPULAR].quality.hit_rate


@pytest.mark.parametrize("method", METHODS)
def test_what_is_scored_is_what_a_daemon_would_answer(method):
    simulation = Simulation(sample(30), Experiment(method=method, hide="last"), 0)
    simulation.skip(3)
    peers = simulation.central.tested
    daemons = advice_of(simulation.network, simulation.train, peers, simulation.communities)
    for peer, advice in zip(peers, daemons, strict=True):
        answer = [listed.item for listed in advice.recommend(10, method).items]
        assert answer == simulation.standing(peer).listed != []


def test_a_film_that_is_listed_twice_is_left_out_as_a_daemon_leaves_it_out():
    ratings = {str(user): dict.fromkeys("12345"[: 3 + user % 3], 5) for user in range(12)}
    ratings["0"] = dict.fromkeys("16789", 5)
    listed = [Described(item, "Emma (1996)", genres=("Drama",)) for item in "123678"]
    data = Dataset.from_ratings("twins", ratings, listed)
    simulations = [Simulation(data, Experiment(publish=p, hide="last"), 0) for p in (True, False)]
    for simulation in simulations:
        simulation.skip(5)
    published, bare = (simulation.standing(0).listed for simulation in simulations)
    [advice] = advice_of(simulations[0].network, simulations[0].train, [0], None)
    assert [one.item for one in advice.recommend(10, "most-frequent").items] == published
    assert set(bare) - set(published) >= {"2"}


def test_the_command_hides_and_publishes_as_told():
    found = result("--cycles 3 --method next --hide last --no-publish --domain books")
    assert (found["hide"], found["edition"]) == ("last", False)
    last = found["cycles"][-1]
    assert 0 < last["ndcg"] <= last["hit_rate"]
    assert 0 < last["coverage"] < 1
    assert {"popular", "ease", "ease_with_recency"} <= found["baselines"].keys()
    assert "needs an edition" in invoke("--data sample --method community --no-publish").output
