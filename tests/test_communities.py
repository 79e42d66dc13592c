import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from bootstrap.cli.communities import communities as command
from bootstrap.data.dataset import Dataset
from bootstrap.frac.build import build
from bootstrap.frac.summary import summarise
from peer.errors import InputError, RefusedError
from peer.items.described import Described
from peer.profile import EMPTY, key_of
from peer.recommend.communities import TASTE, Communities
from peer.recommend.community import community
from peer.recommend.evidence import top
from peer.recommend.prediction import Predictor
from peer.recommend.ridge import ridge
from tests.tastes import FLOP, evidence, genre, population, profile, stars

DATA = population()
BUILT = build(DATA, 4)
ENCODED = BUILT.encode()

ratings = st.dictionaries(st.sampled_from("123456abc"), st.sampled_from([0.5, 3.0, 5.0]))


def best(given, n=10):
    return [
        key for key, _ in top(community(replace(given, communities=BUILT)), given.excluded, n, str)
    ]


@given(st.lists(ratings, max_size=45), st.sampled_from(["mean", "correlation"]), st.booleans())
def test_every_published_value_has_three_raters_and_no_rating_is_in_two(people, centre, balanced):
    data = Dataset.from_ratings("any", {str(user): own for user, own in enumerate(people)})
    raters = {key_of(item): sum(item in own for own in people) for item in data.items}
    built = build(data, 8, centre=centre, balanced=balanced)
    members = sum(any(raters[key_of(item)] >= 3 for item in own) for own in people)
    assert (built is None) == (members < 5)
    if built:
        built = Communities.decode(built.encode())
        assert built.keys.tolist() == sorted(key for key, count in raters.items() if count >= 3)
        for tree in built.trees.values():
            assert tree.sizes.min() >= 5
            assert tree.raters.min() >= 3
            if centre == "mean":
                totals = np.bincount(tree.columns, tree.raters)
                assert totals.tolist() == [raters[key] for key in built.keys.tolist()]


def test_the_same_data_gives_the_same_bytes_and_they_decode_to_themselves():
    assert build(DATA, 4).encode() == ENCODED == Communities.decode(ENCODED).encode()


def test_items_outside_any_catalog_keep_their_names():
    known = Described("tt1", "Heat", ("imdb:1",))
    data = Dataset.from_ratings("few", {str(u): {"tt1": 4, "x": 3} for u in range(5)}, [known])
    named = Communities.decode(build(data).encode()).named
    assert named == {key_of("tt1"): known, key_of("x"): Described("x")}


def test_the_owner_finds_the_community_of_their_genre():
    found = BUILT.community_of(profile(stars(genre(2)[:5])))
    assert found.size == 50
    assert set(summarise(BUILT)[found.index].telling) <= set(genre(2))
    assert BUILT.community_of(EMPTY) is None


def test_recommends_the_owners_genre_with_no_neighbours():
    assert set(best(evidence(stars(genre(1)[:5])))) <= set(genre(1))


def test_with_no_ratings_recommends_what_is_liked_and_never_the_flop():
    found = best(evidence({}), 1000)
    assert len(found) > 100
    assert FLOP not in found


def with_tree(**changes):
    return replace(BUILT, trees={**BUILT.trees, TASTE: BUILT.trees[TASTE]._replace(**changes)})


@pytest.mark.parametrize(
    "broken",
    [
        replace(BUILT, mean=float("nan")),
        replace(BUILT, trees={}),
        replace(BUILT, axes=np.zeros((41, len(BUILT.keys)), np.int8)),
        replace(BUILT, items=BUILT.items._replace(keys=BUILT.keys[::-1])),
        replace(BUILT, items=BUILT.items._replace(keys=BUILT.keys - 1)),  # a hash with no name
        replace(BUILT, items=BUILT.items._replace(scales=BUILT.items.scales * np.inf)),
        with_tree(parents=np.arange(7)),
        with_tree(sizes=np.full(7, 4)),
        with_tree(columns=BUILT.trees[TASTE].columns + 1000),
        with_tree(raters=BUILT.trees[TASTE].raters[1:]),
    ],
)
def test_unsound_communities_are_refused(broken):
    with pytest.raises(RefusedError, match="malformed"):
        Communities.decode(broken.encode())


@given(st.integers(0, len(ENCODED) - 1), st.binary(max_size=2))
def test_damaged_bytes_are_refused_or_harmless(place, damage):
    try:
        decoded = Communities.decode(ENCODED[:place] + damage + ENCODED[place + 1 :])
    except RefusedError:
        return
    owner = evidence(stars(genre(0)[:5]), communities=decoded)
    assert np.isfinite(ridge(owner).scores).all()
    assert np.isfinite(Predictor(owner).predict(decoded.keys)).all()


def test_too_many_communities_is_the_users_error():
    with pytest.raises(InputError, match="512"):
        build(DATA, 513)


def test_the_command_shows_sizes_and_titles_as_plain_text(tmp_path):
    rows = [f"{user},{user % 2 * 3 + item},5" for user in range(12) for item in (1, 2, 3)]
    (tmp_path / "ratings.csv").write_text("user,item,rating\n" + "\n".join(rows))
    (tmp_path / "movies.csv").write_text("item,title\n1,[bold]Heat[/bold]\n4,Up\x1b[31m\n")
    shown = CliRunner().invoke(command, ["--data", str(tmp_path)], color=True).output
    assert "[bold]Heat[/bold]" in shown
    assert "Up" in shown
    assert "\x1b[31m" not in shown
    answer = json.loads(CliRunner().invoke(command, ["--data", str(tmp_path), "--json"]).output)
    found = sorted((each["size"], each["items"]) for each in answer["communities"])
    assert found == [(6, ["1", "2", "3"]), (6, ["4", "5", "6"])]


def test_the_command_says_when_there_are_too_few_users(tmp_path):
    (tmp_path / "few.csv").write_text("user,item,rating\n1,1,5\n2,1,4\n3,1,4\n")
    result = CliRunner().invoke(command, ["--data", str(tmp_path / "few.csv")])
    assert isinstance(result.exception, InputError)
    assert "too small" in str(result.exception)
