import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from bootstrap.frac.tree import grow, labels

CENTRES = ["mean", "correlation"]


def blobs(count=6, each=40, items=20):
    rng = np.random.default_rng(0)
    truth = np.arange(count).repeat(each)
    return rng.normal(0, 5, (count, items))[truth] + rng.normal(0, 0.3, (len(truth), items)), truth


def sizes(nodes):
    return sorted(len(node.members) for node in nodes if node.leaf)


@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_finds_planted_groups_and_the_same_every_time(centre, form):
    rows, truth = blobs()
    found = labels(grow(form(rows), 6, centre=centre))
    assert len(set(found)) == len(set(zip(found, truth, strict=True))) == 6
    assert (found == labels(grow(form(rows), 6, centre=centre))).all()


def test_starts_from_the_farthest_user_and_the_one_farthest_from_them():
    nodes = grow(np.array([[0.0], [1], [2], [3], [10]]), 2)
    assert [node.members.tolist() for node in nodes[1:]] == [[4], [0, 1, 2, 3]]


def test_a_weighted_centre_leans_to_the_members_who_correlate():
    rows = np.array([[1.0, 2, 3]] * 4 + [[2, 3.5, 2]] + [[30, 20, 10]] * 5)
    plain, weighted = (
        next(node.centre for node in grow(rows, 2, centre=kind)[1:] if 0 in node.members)
        for kind in CENTRES
    )
    assert np.linalg.norm(weighted - rows[0]) < 0.5 * np.linalg.norm(plain - rows[0])


@pytest.mark.parametrize("count", [2, 7, 16])
def test_balanced_leaves_are_equal_in_size(count):
    found = sizes(grow(blobs(count=3, each=67)[0], count, balanced=True))
    assert len(found) == count
    assert found[-1] - found[0] <= 1


@pytest.mark.parametrize("rows", [np.ones((30, 4)), sparse.csr_array((30, 4))])
def test_identical_users_stay_one_group(rows):
    assert sizes(grow(rows, 8)) == [30]


def test_an_outlier_gets_no_leaf_of_its_own():
    rows = np.vstack([blobs()[0], np.full(20, 1e4)])
    found = sizes(grow(rows, 8, least=5))
    assert len(found) == 8
    assert found[0] >= 5


def test_centres_stay_exact_when_only_the_movers_are_added():
    rows = np.random.default_rng(0).normal(3, 1, (8000, 100))
    for node in grow(rows, 4):
        assert np.allclose(node.centre, rows[node.members].mean(axis=0))


def test_sparse_rows_are_never_made_dense():
    rng = np.random.default_rng(0)
    cells = np.arange(5000).repeat(10), rng.integers(20_000, size=50_000)
    rows = sparse.csr_array((np.ones(50_000), cells))  # 800 MB if dense
    tracemalloc.start()
    nodes = grow(rows, 8)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(sizes(nodes)) == 8
    assert peak < 20e6


@given(
    arrays(np.int8, st.tuples(st.integers(5, 60), st.integers(1, 4)), elements=st.integers(0, 5)),
    st.integers(1, 20),
    st.sampled_from(CENTRES),
    st.booleans(),
)
def test_leaves_always_partition_the_users(rows, count, centre, balanced):
    nodes = grow(rows, count, centre=centre, balanced=balanced, least=5)
    members = np.concatenate([node.members for node in nodes if node.leaf])
    assert sorted(members) == list(range(len(rows)))
    assert len(sizes(nodes)) <= count
    assert sizes(nodes)[0] >= 5
    assert all(np.isfinite(node.centre).all() for node in nodes)
