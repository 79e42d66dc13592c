"""Swarms in bad weather: moves, splits, deaths, loss, clocks, NAT and leavings."""

import pytest

from bootstrap.data.load import load
from bootstrap.lab.network import Network
from bootstrap.lab.simulation import Experiment, Faults, Simulation
from peer.gossip.ages import DAY
from peer.gossip.reach import UNCALLED, UNCALLED_AGAIN
from peer.gossip.settings import Settings
from peer.profile import EMPTY
from tests.gossip.swarms import (
    SMALL,
    copies,
    edit,
    films,
    is_connected,
    is_current,
    own,
    profiles,
    recall,
    swarm,
    within,
)


def pass_days(network, days):
    for _ in range(days // 5):
        network.now += 5 * DAY
        network.run(4)


def pass_hours(network, hours):
    """With no jump, after which the peers trust their clocks."""
    for _ in range(hours):
        network.now += 3500
        network.run()
    network.run(15)


def test_a_peer_moves_and_a_stranger_takes_its_old_address():
    network = swarm()
    mover, old = network.nodes[3], network.nodes[3].reach.address
    network.online.remove(3)
    stranger = network.add(profiles()[100], buddy=0, address=old)
    network.run(45)
    assert {entry.record.author for entry in copies(network, 3).values()} == {mover.identity.id}
    assert not all(network.nodes[p].partners.reachable(e) for p, e in copies(network, 3).items())

    network.move(3)
    network.run(20)
    assert {entry.record.address for entry in copies(network, 3).values()} == {mover.reach.address}
    assert all(network.nodes[p].partners.reachable(e) for p, e in copies(network, 3).items())
    assert {entry.record.address for entry in copies(network, stranger).values()} == {old}


def test_a_buddy_that_is_down_at_the_start_is_retried_for_ever():
    network = swarm(1, 0)
    network.online.remove(0)
    network.add(profiles()[1], buddy=0)
    network.run(600)
    assert not network.nodes[1].hurried
    network.online.add(0)
    network.run()
    assert network.neighbors(1) == [0]


@pytest.mark.parametrize("buddies", ["alive", "dead"])
def test_a_split_that_outlasts_every_timeout_heals(buddies):
    network = Network(profiles()[:1], SMALL, 1)
    for profile in profiles()[1:31]:
        network.add(profile, buddy=0)
    network.run(20)
    if buddies == "dead":
        network.online.remove(0)
    network.cut = set(range(1, 31, 2))
    pass_days(network, 90)
    assert all(other in network.cut for peer in network.cut for other in network.neighbors(peer))
    network.cut = set()
    assert within(network, 20, lambda: is_connected(network) and recall(network) >= 0.9)


def test_when_most_die_the_rest_stay_connected_and_keep_their_hit_rate():
    trial = Simulation(load("sample").first(120), Experiment(Settings(cache=30, neighbors=10)), 1)
    trial.network.run(20)
    trial.kill(0.8)
    network = trial.network
    hits = trial.hit_rate(network.online)
    network.run(30)
    assert trial.hit_rate(network.online) >= 0.95 * hits > 0
    assert is_connected(network)
    survivor = min(network.online)
    edit(network, survivor)
    assert within(network, 30, lambda: is_current(network, survivor))


def test_contacts_do_not_follow_taste():
    network = swarm(60)
    alike = [
        any(entry.record.address == address for entry in films(node).cache.values())
        for node in network.nodes
        for address in node.newscast.cache
    ]
    assert sum(alike) / len(alike) < 0.5  # by chance, 0.27


def test_loss_and_churn_leave_the_swarm_connected():
    experiment = Experiment(SMALL, faults=Faults(loss=0.3, churn=0.01))
    trial = Simulation(load("sample").first(60), experiment, 1)
    trial.network.run(5)  # at its very birth, a peer can lose every address that it was given
    cycles = [trial.step() for _ in range(60)]
    network = trial.network
    network.online -= {peer for peer in network.online if network.nodes[peer].partners.cycle < 10}
    assert is_connected(network)
    assert cycles[-1].recall >= 0.85


@pytest.mark.parametrize("skews", [[-365 * DAY], [DAY, 0.0]], ids=["year back", "day ahead"])
def test_edits_spread_whatever_the_clock_does(skews):
    network = swarm(25)
    for network.skew[3] in skews:
        edit(network, 3)
        assert within(network, 15, lambda: is_current(network, 3))
        assert recall(network, [3]) == 1


def test_peers_behind_nat_converge_and_are_left_alone():
    network = swarm(30, 0)
    hidden = [network.add(profiles()[30 + buddy], buddy) for buddy in range(10)]
    network.nat = set(hidden)
    network.run(70)
    assert recall(network, hidden) >= 0.95
    assert recall(network) >= 0.95
    assert [peer for peer, node in enumerate(network.nodes) if node.behind_nat] == hidden
    wasted = network.unanswered
    network.run(20)
    assert network.unanswered - wasted <= 0.06 * 20 * 40


def test_a_peer_notices_when_its_port_closes_and_opens():
    network = swarm(3, 5)
    node, network.nat = network.nodes[1], {1}
    network.run(2 * UNCALLED)
    assert not node.behind_nat
    assert within(network, 2 * UNCALLED_AGAIN, lambda: not own(node).address)
    network.nat = set()
    assert within(network, 600, lambda: own(node).address == node.reach.address)


def test_friends_who_are_never_online_together_meet_in_a_mailbox():
    network = Network([EMPTY], Settings(), 1)
    friends = [network.add(profile, buddy=0) for profile in profiles()[:4]]
    network.nat = set(friends)

    def visit(friend):
        network.online = {0, friend}
        network.now += DAY / 4
        network.run(6)

    for _ in range(12):
        for friend in friends:
            edit(network, friend)
            visit(friend)
        for friend in friends:
            visit(friend)
        network.online = set(friends)
        assert all(is_current(network, f) and len(copies(network, f)) == 3 for f in friends)
    mailbox = network.nodes[0].reach.address
    assert [partner.address for partner in network.nodes[1].partners.answered] == [mailbox]


def test_a_withdrawal_stays_even_when_a_sleeper_returns_with_the_profile():
    network = swarm(25)
    sleeper = min(copies(network, 3))
    network.online.remove(sleeper)
    network.share(3)
    network.run(3)
    network.online.remove(3)
    assert within(network, 30, lambda: not copies(network, 3))
    pass_days(network, 20)
    network.online.add(sleeper)
    assert set(copies(network, 3)) == {sleeper}
    assert within(network, 10, lambda: not copies(network, 3))
    pass_days(network, 50)
    pass_hours(network, 26)
    assert not any(
        films(network.nodes[p]).known(network.nodes[3].identity.id) for p in network.online
    )


def test_a_silent_peer_votes_for_a_month_and_a_sleeper_does_not_bring_it_back():
    network = swarm(25, cycles=50)  # settled, so that no better entry takes its slot
    sleeper = min(copies(network, 3))
    network.online -= {3, sleeper}
    holders = set(copies(network, 3))
    pass_days(network, 25)
    assert set(copies(network, 3)) >= holders
    pass_days(network, 10)
    assert not copies(network, 3)
    network.online.add(sleeper)
    for _ in range(10):
        network.run()
        assert set(copies(network, 3)) <= {sleeper}
    assert not copies(network, 3)
    assert recall(network) >= 0.95


def test_expired_entries_still_vote_while_the_peer_is_cut_off():
    network = swarm(20)
    network.cut, before = {3}, network.neighbors(3)
    pass_days(network, 60)
    assert network.neighbors(3) == before
    assert not copies(network, 3)
    network.cut = set()
    assert within(network, 20, lambda: recall(network, [3]) == 1 and copies(network, 3))
