"""Merge and select, on one cache."""

from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from bootstrap.lab.network import EPOCH
from peer.gossip.entry import DAY, Entry
from peer.gossip.paper import PaperSwarmix
from peer.gossip.settings import Settings
from peer.gossip.swarmix import Swarmix
from peer.recommend.similarity import cosine
from tests.gossip.swarms import parcel, signed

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


def cache_of(size, kind=Swarmix):
    return kind(Entry(signed(99, 1, OWN), EPOCH), Settings(cache=size, neighbors=size), cosine)


def hear(swarmix, *items, host=0, **claims):
    parcels = [parcel(item, **claims) for item in items]
    swarmix.pull(swarmix.unpack(parcels, host, EPOCH), EPOCH)
    return [entry.item.heartbeat for entry in swarmix.cache.values()]


versions = st.lists(st.builds(version, st.integers(0, 9), st.integers(1, 4)), max_size=25)
sizes = st.integers(1, 6)


@given(versions, sizes)
def test_select_keeps_the_most_similar_of_the_newest(items, size):
    newest = {item.id: item for item in sorted(items, key=lambda item: item.timestamp)}
    rated = [item for item in newest.values() if not item.withdrawn]
    best = sorted(rated, key=lambda item: item.profile.ratings()["2"])[:size]
    assert hear(cache_of(size), *items) == [item.heartbeat for item in best]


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
    swarmix = cache_of(size)
    hear(swarmix, *before)
    assert hear(swarmix, *items) == hear(swarmix, *items)


@given(st.lists(versions, max_size=8), sizes)
def test_the_cache_is_bounded_and_no_version_goes_back_even_after_eviction(messages, size):
    swarmix, newest = cache_of(size), {}
    for items in messages:
        assert len(hear(swarmix, *items)) <= size
        assert swarmix.cache.keys().isdisjoint(swarmix.retired)
        for owner, entry in (swarmix.cache | swarmix.retired).items():
            assert entry.item.timestamp >= newest.get(owner, 0)
            newest[owner] = entry.item.timestamp


def test_an_evicted_version_keeps_out_a_more_similar_older_one():
    swarmix, rival = cache_of(1), signed(2, 1, tasting(3))
    hear(swarmix, signed(1, 2, tasting(5)))
    hear(swarmix, rival)
    assert hear(swarmix, signed(1, 1, tasting(1))) == [rival.heartbeat]


def test_a_slot_that_an_update_opens_goes_to_the_best_of_the_same_message():
    swarmix, rival = cache_of(1), signed(2, 1, tasting(3))
    hear(swarmix, signed(1, 1, tasting(1)))
    assert hear(swarmix, signed(1, 2, tasting(5)), rival) == [rival.heartbeat]


def test_an_edited_entry_that_lost_its_slot_returns_when_there_is_room():
    swarmix, edited = cache_of(1), signed(1, 2, tasting(5))
    for item in signed(1, 1, tasting(4)), edited, signed(2, 1, tasting(1)):
        hear(swarmix, item)
    assert hear(swarmix, signed(2, 2, None)) == [edited.heartbeat]


def test_an_update_takes_neither_age_nor_route_from_its_bearer():
    swarmix = cache_of(1)
    hear(swarmix, signed(1, 1, OWN), host=7)
    hear(swarmix, signed(1, 2, OWN), host=8, age=int(29 * DAY), route=(5, 6))
    (entry,) = swarmix.cache.values()
    assert (entry.item.timestamp, entry.born, entry.route) == (2, EPOCH, (7,))


def test_strangers_withdrawals_are_bounded_and_do_not_push_out_a_neighbours():
    swarmix, old = cache_of(2), signed(1, 1, OWN)
    hear(swarmix, old)
    hear(swarmix, signed(1, 2, None))
    for first in range(100, 800, 100):
        hear(swarmix, *(signed(owner, 1, None) for owner in range(first, first + 100)))
    assert len(swarmix.retired) == 501
    assert hear(swarmix, old) == []


def test_an_empty_profile_takes_no_slot_and_a_free_slot_takes_any_other():
    unlike = signed(2, 1, {"7": 3.0})
    assert hear(cache_of(5), signed(1, 1, {}), unlike) == [unlike.heartbeat]


def test_the_paper_keeps_the_more_similar_version_but_honours_a_withdrawal():
    swarmix, closer = cache_of(2, PaperSwarmix), signed(1, 1, tasting(1))
    hear(swarmix, closer)
    assert hear(swarmix, signed(1, 2, tasting(5))) == [closer.heartbeat]
    hear(swarmix, signed(1, 3, None))
    assert hear(swarmix, closer) == []
