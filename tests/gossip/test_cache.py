"""Merge and select, on one cache."""

from functools import cache
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from bootstrap.lab.network import EPOCH
from peer.gossip.ages import DAY
from peer.gossip.paper import make_node
from peer.gossip.settings import Settings
from peer.profile import Profile
from tests.gossip.swarms import MEMBERSHIP, films, identity, parcel, saying, signed

OWN = {"1": 5.0}


def tasting(other):
    """The more that another item weighs, the less like the owner's this profile is."""
    return {"1": 5.0, "2": other}


@cache
def version(owner, timestamp):
    """No two are equally similar, later ones may be more or less so, and some are withdrawals."""
    withdrawn = (owner + timestamp) % 7 == 0
    weight = 0.5 + (owner * 4 + timestamp) * 17 % 41 / 10
    return signed(owner, timestamp, None if withdrawn else tasting(weight))


def cache_of(size, protocol="default"):
    node = make_node(identity(99), MEMBERSHIP, Settings(protocol, size, size), Random(0))
    node.share({"films": Profile.of(OWN)}, EPOCH)
    return node


def hear(node, *items, host=0, **claims):
    node.answer(saying(identity(98), *(parcel(item, **claims) for item in items)), host, EPOCH)
    return [entry.record.head for entry in node.cache()]


versions = st.lists(st.builds(version, st.integers(0, 9), st.integers(1, 4)), max_size=25)
sizes = st.integers(1, 6)


@given(versions, sizes)
def test_select_keeps_the_most_similar_of_the_newest(items, size):
    newest = {item.author: item for item in sorted(items, key=lambda item: item.version)}
    rated = [item for item in newest.values() if not item.withdrawn]
    best = sorted(rated, key=lambda item: item.profile.ratings()["2"])[:size]
    assert hear(cache_of(size), *items) == [item.head for item in best]


@given(versions, st.randoms(use_true_random=False))
def test_the_order_of_versions_does_not_matter_while_there_is_room(items, rng):
    one_by_one = cache_of(10)
    for item in rng.sample(items, len(items)):
        hear(one_by_one, item)
    assert hear(one_by_one) == hear(cache_of(10), *items)


@given(st.permutations([version(owner, 1) for owner in range(10)]), sizes)
def test_the_order_of_owners_does_not_matter(items, size):
    one_by_one = cache_of(size)
    for item in items:
        hear(one_by_one, item)
    assert hear(one_by_one) == hear(cache_of(size), *items)


@given(versions, versions, sizes)
def test_hearing_a_message_again_changes_nothing(before, items, size):
    node = cache_of(size)
    hear(node, *before)
    assert hear(node, *items) == hear(node, *items)


@given(st.lists(versions, max_size=8), sizes)
def test_the_cache_is_bounded_and_no_version_goes_back_even_after_eviction(messages, size):
    node, newest = cache_of(size), {}
    for items in messages:
        assert len(hear(node, *items)) <= size
        assert films(node).cache.keys().isdisjoint(films(node).retired)
        for owner, entry in (films(node).cache | films(node).retired).items():
            assert entry.record.version >= newest.get(owner, 0)
            newest[owner] = entry.record.version


def test_an_evicted_version_keeps_out_a_more_similar_older_one():
    node, rival = cache_of(1), signed(2, 1, tasting(3))
    hear(node, signed(1, 2, tasting(5)))
    hear(node, rival)
    assert hear(node, signed(1, 1, tasting(1))) == [rival.head]


def test_a_slot_that_an_update_opens_goes_to_the_best_of_the_same_message():
    node, rival = cache_of(1), signed(2, 1, tasting(3))
    hear(node, signed(1, 1, tasting(1)))
    assert hear(node, signed(1, 2, tasting(5)), rival) == [rival.head]


def test_an_edited_entry_that_lost_its_slot_returns_when_there_is_room():
    node, edited = cache_of(1), signed(1, 2, tasting(5))
    for item in signed(1, 1, tasting(4)), edited, signed(2, 1, tasting(1)):
        hear(node, item)
    assert hear(node, signed(2, 2, None)) == [edited.head]


def test_an_update_takes_neither_age_nor_route_from_its_bearer():
    node = cache_of(1)
    hear(node, signed(1, 1, OWN), host=7)
    hear(node, signed(1, 2, OWN), host=8, age=int(29 * DAY), route=(5, 6))
    (entry,) = films(node).cache.values()
    assert (entry.record.version, entry.born, entry.route) == (2, EPOCH, (7,))


def test_strangers_withdrawals_are_bounded_and_do_not_push_out_a_neighbours():
    node, old = cache_of(2), signed(1, 1, OWN)
    hear(node, old)
    hear(node, signed(1, 2, None))
    for first in range(100, 800, 100):
        hear(node, *(signed(owner, 1, None) for owner in range(first, first + 100)))
    assert len(films(node).retired) == 501
    assert hear(node, old) == []


def test_a_free_slot_takes_any_profile():
    unlike = signed(2, 1, {"7": 3.0})
    assert hear(cache_of(5), unlike) == [unlike.head]


def test_the_paper_keeps_the_more_similar_version_but_honours_a_withdrawal():
    node, closer = cache_of(2, "paper"), signed(1, 1, tasting(1))
    hear(node, closer)
    assert hear(node, signed(1, 2, tasting(5))) == [closer.head]
    hear(node, signed(1, 3, None))
    assert hear(node, closer) == []
