"""Expiry, on clocks that sleep, jump and are corrected."""

import pytest

from peer.gossip.ages import DAY
from peer.gossip.events import Confirmed
from tests.gossip.swarms import films, profiles
from tests.gossip.test_deltas import hub_and_friends
from tests.gossip.test_faults import pass_hours


@pytest.fixture
def network():
    """Friend 1 is away, and friend 2 keeps calling."""
    network = hub_and_friends(*profiles()[:2])
    network.online.remove(1)
    return network


def age_at_hub(network):
    [entry] = [e for e in network.held(0) if network.peer_of[e.record.author] == 1]
    return network.nodes[0].ages.age(entry.born)


@pytest.mark.parametrize("callers", [{2}, set()])
def test_a_peer_that_is_only_called_expires_a_friend_and_later_forgets_them(network, callers):
    network.online = {0, *callers}
    network.now += 400 * DAY
    network.run(2)
    assert set(network.neighbors(0)) == callers
    pass_hours(network, 26)
    assert not films(network.nodes[0]).dormant


@pytest.mark.parametrize("error", [-60 * DAY, 365 * DAY])
def test_a_wrong_clock_changes_no_age_once_it_is_corrected(network, error):
    before, began = age_at_hub(network), network.now
    network.skew[0] = error
    late = network.add(profiles()[2], buddy=0)
    network.run(5)
    network.online.remove(late)
    network.skew[0] = 0
    network.run(2)
    assert age_at_hub(network) == pytest.approx(before + network.now - began, abs=20)
    newcomer = network.add(profiles()[3], buddy=0)
    network.run(2)
    assert set(network.neighbors(newcomer)) == {1, 2, late}

    pass_hours(network, 26)
    network.online -= {newcomer}
    network.now += 31 * DAY
    network.run(2)
    assert network.neighbors(0) == [2]


def test_a_clock_that_goes_back_for_good_does_not_keep_anyone_young(network):
    before, began = age_at_hub(network), network.now
    network.skew[0] = -365 * DAY
    pass_hours(network, 26)
    assert age_at_hub(network) == pytest.approx(before + network.now - began, abs=4000)


def test_a_withdrawal_made_under_a_slow_clock_counts_once_that_is_corrected(network):
    network.skew[2] = -400 * DAY
    network.share(2)
    network.skew[2] = 0
    network.run(2)
    assert network.neighbors(0) == [1]


def test_an_expired_withdrawal_neither_travels_nor_holds_up_leaving(network):
    node = network.nodes[2]
    network.share(2)
    network.now += 70 * DAY
    network.run(3)
    [exchange] = node.start(network.now)
    answer = network.nodes[0].answer(exchange.request, 7, network.now)
    node.resume(exchange, answer, 8, network.now)
    assert exchange.request is None

    node.set_leaving(True, network.now)
    [exchange] = node.start(network.now)
    while request := exchange.request:
        node.resume(exchange, network.nodes[0].answer(request, 7, network.now), 8, network.now)
    assert Confirmed(network.nodes[0].identity.id) in node.take_events()
