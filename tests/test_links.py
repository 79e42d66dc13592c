"""An edition's links and constants, and editions of other releases."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy import sparse

from bootstrap.data.dataset import Dataset
from bootstrap.frac.links import links
from bootstrap.frac.tuning import USUAL, tuned
from peer.errors import RefusedError
from peer.recommend.communities import Blend, Communities
from peer.recommend.evidence import top
from peer.recommend.ridge import ridge
from tests.tastes import evidence, genre, population, stars

PAIRS = 150
SMALL = tuned(population(60), 4)


def sequels(users):
    """Everybody has both parts of three works, picked at random: too many for axes to hold."""
    rng = np.random.default_rng(0)
    works = (rng.choice(PAIRS, 3, replace=False).tolist() for _ in range(users))
    people = (stars([str(2 * work + part) for work in own for part in (0, 1)]) for own in works)
    return Dataset.from_ratings("sequels", {str(user): own for user, own in enumerate(people)})


def best(given, communities):
    return [
        key
        for key, _ in top(ridge(replace(given, communities=communities)), given.excluded, 3, str)
    ]


def test_links_find_sequels_and_publishing_learns_to_lean_on_them():
    edition = Communities.decode(tuned(sequels(400), 4).encode())
    assert edition.blend.links > USUAL.links

    def found(edition):
        firsts = [(a, a + 2, a + 4) for a in range(0, 2 * PAIRS - 6, 6)]
        return np.mean(
            [[item + 1 in best(evidence(stars(own)), edition) for item in own] for own in firsts]
        )

    assert found(edition) > 0.9 > found(replace(edition, blend=Blend()))


def test_a_link_needs_three_people_who_have_both_items():
    has = np.random.default_rng(0).random((40, 30)) < 0.2
    built = links(sparse.csr_array(has.astype(float)))
    sources, targets = built.sources.repeat(built.lengths), built.sources[built.targets]
    assert len(targets) > 20
    assert (has[:, sources] & has[:, targets]).sum(axis=0).min() == 3


def test_few_users_get_the_usual_constants():
    assert SMALL.blend == USUAL


def test_editions_of_the_first_release_and_of_later_ones_decode():
    fields = msgspec.msgpack.decode(SMALL.encode())
    owner = evidence(stars(genre(0)[:8]))
    first = Communities.decode(msgspec.msgpack.encode(fields[:5]))
    assert not len(first.links.targets)
    assert set(best(owner, first)) < set(genre(0))
    later = [*fields[:-1], fields[-1] | {"new": 1}, {"unknown": [1, 2]}]
    assert Communities.decode(msgspec.msgpack.encode(later)).encode() == SMALL.encode()


@pytest.mark.parametrize(
    "change",
    [
        {"links": SMALL.links._replace(sources=SMALL.links.sources + 1000)},
        {"links": SMALL.links._replace(targets=SMALL.links.targets + 1000)},
        {"links": SMALL.links._replace(weights=SMALL.links.weights[1:])},
        {"links": SMALL.links._replace(scales=SMALL.links.scales * np.inf)},
        {"blend": Blend(0.0)},
        {"blend": Blend(100.0, float("nan"))},
    ],
)
def test_unsound_links_and_constants_are_refused(change):
    with pytest.raises(RefusedError, match="malformed"):
        Communities.decode(replace(SMALL, **change).encode())
