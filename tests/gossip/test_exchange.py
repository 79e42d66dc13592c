"""Swarms in good weather: convergence, bytes, edits and editions."""

from random import Random

import pytest

from bootstrap.lab.network import Network
from peer import limits
from peer.errors import InputError, RefusedError
from peer.gossip import wire
from peer.gossip.anti_entropy import Edition
from peer.gossip.loads import FAIR, Calls
from peer.gossip.settings import Settings
from peer.items.described import Described
from peer.profile import EMPTY, Profile
from tests.gossip.swarms import (
    SMALL,
    copies,
    edit,
    films,
    identity,
    is_current,
    own,
    parcel,
    profiles,
    recall,
    saying,
    swarm,
    within,
)

PAPER = Settings("paper", 16, 8)


def bytes_per_exchange(network, cycles):
    size, exchanges = network.bytes, network.exchanges
    network.run(cycles)
    return (network.bytes - size) / (network.exchanges - exchanges)


def test_the_default_finds_the_nearest_within_its_byte_budget():
    network = swarm(100, 25, Settings())
    assert recall(network) >= 0.99
    assert network.bytes / 100 <= 120_000
    assert bytes_per_exchange(network, 5) <= 2000
    newcomer = network.add(profiles()[200], buddy=5)
    network.hurry(newcomer)
    assert network.nodes[newcomer].partners.cycle == 15
    assert recall(network, [newcomer]) >= 0.9


def test_nobody_is_swamped_for_a_taste_that_suits_everyone():
    common = {str(item): 5.0 for item in range(1, 6)}
    tastes = [Profile.of(common | {str(100 + peer): 5.0}) for peer in range(299)]
    network = Network([Profile.of(common), *tastes], SMALL, 1)
    network.run(10)
    assert len(copies(network, 0)) > 290
    assert network.incoming[0] < 100


def test_a_load_rises_as_an_entry_is_handed_on_until_its_author_speaks():
    network = swarm(3, 5)
    holder, author = network.nodes[0], network.nodes[2]
    copies(network, 2)[0].load = 40
    newcomer = network.add(profiles()[3])
    network.nodes[newcomer].partners.befriend([holder.reach.address])
    network.exchange(newcomer)
    assert copies(network, 2)[0].load == copies(network, 2)[newcomer].load == 51
    holder.partners.buddies = {author.reach.address: 0}
    network.exchange(0)
    assert copies(network, 2)[0].load == author.calls.load < FAIR


def test_whoever_brings_an_update_cannot_put_off_visits_to_its_author():
    network = swarm(3, 5)
    holder, before = network.nodes[0], copies(network, 2)[0].load
    edit(network, 2)
    lie = parcel(own(network.nodes[2]), load=wire.MAX_LOAD)
    holder.answer(saying(network.nodes[1].identity, lie), 1, network.now)
    held = copies(network, 2)[0]
    assert (held.record.head, held.load) == (lie.head, before)


def test_news_moves_among_friends_whatever_loads_a_liar_has_raised():
    network = swarm(6, 30)
    edit(network, 1)

    def arrived():
        for node in network.nodes:
            for entry in node.caches.entries():
                entry.load = wire.MAX_LOAD
        return is_current(network, 1)

    assert within(network, 5, arrived)


def test_a_burst_of_calls_is_reported_at_once_and_then_forgotten():
    calls = Calls()
    for _ in range(8):
        calls.count()
    assert calls.load > FAIR
    for _ in range(12):
        calls.begin_cycle()
    assert calls.load < 8


def test_the_paper_converges_too_at_many_times_the_bytes():
    paper, default = swarm(settings=PAPER), swarm()
    assert recall(paper) >= 0.9
    assert bytes_per_exchange(paper, 3) >= 8 * bytes_per_exchange(default, 3)


@pytest.mark.parametrize(
    "other", [PAPER, Settings(cache=16, neighbors=8, similarity="jaccard")], ids=str
)
def test_peers_with_other_settings_share_a_swarm(other):
    network = swarm(20, 0)
    network.settings = other
    others = [network.add(profiles()[20 + buddy], buddy) for buddy in range(20)]
    network.run(25)
    assert network.unanswered == 0
    assert recall(network, range(20)) >= 0.95
    assert recall(network, others) >= 0.9


def test_a_seed_repeats_a_run():
    assert swarm(20, 5).bytes == swarm(20, 5).bytes != swarm(20, 5, seed=2).bytes


def test_a_lone_pair_exchanges_every_cycle():
    network = swarm(2, 200)
    assert (network.exchanges, network.unanswered) == (400, 0)


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_among_friends_an_edit_arrives_within_a_few_cycles(size):
    network = swarm(size, 40)
    for peer in range(size):
        edit(network, peer)
        assert within(network, 3, lambda peer=peer: is_current(network, peer))
        assert len(copies(network, peer)) == size - 1


def test_a_peer_that_shares_nothing_gets_a_sample_and_takes_no_slot():
    network = swarm()
    lurker = network.add(EMPTY, buddy=0)
    network.run(15)
    assert len(network.held(lurker)) == SMALL.cache
    assert not copies(network, lurker)


def test_a_peer_that_dials_itself_learns_nothing():
    network = swarm(1, 0)
    node = network.nodes[0]
    node.partners.befriend([node.reach.address])
    network.run(3)
    assert network.exchanges == 3
    assert not (node.partners.answered or films(node).cache or node.reach.incoming)


def test_a_profile_of_50_000_ratings_travels_once():
    large = Profile.of({f"tt{number:07}": 4.0 for number in range(50_000)})
    network = Network([large, *profiles()[:2]], SMALL, 1)
    network.run(6)
    assert [len(entry.record.profile) for entry in copies(network, 0).values()] == [50_000] * 2
    assert len(Profile.decode(copies(network, 0)[1].record.body)) == 50_000
    network.now += 2 * 86_400  # a new heartbeat goes alone
    assert bytes_per_exchange(network, 5) < 2000
    assert copies(network, 0)[1].record.head == own(network.nodes[0]).head


def test_a_profile_too_large_to_send_is_refused_at_home():
    network = swarm(1, 0)
    items = [Described(f"x{n}", "t" * 300) for n in range(limits.MAX_PROFILE_BYTES // 300)]
    with pytest.raises(InputError, match="private"):
        network.share(0, Profile.of({known.item: 3 for known in items}, items))
    assert own(network.nodes[0]).profile is profiles()[0]


def publish(network, number, pieces, domain="films"):
    content = Random(number).randbytes(int(pieces * wire.PIECE_BYTES))
    founder = network.nodes[0]
    founder.anti_entropy.absorb(
        [Edition.sign(founder.identity, network.swarm, domain, number, content)]
    )
    return content


def everyone_has(network, content, domain="films"):
    editions = [node.anti_entropy.cache.get(domain) for node in network.nodes]
    return all(edition and edition.content == content for edition in editions)


@pytest.mark.parametrize("nat", [set(), {0}], ids=["founder reachable", "founder behind NAT"])
def test_an_edition_is_fetched_once_and_a_newer_one_replaces_it(nat):
    network = swarm(10, 10)
    network.nat = nat
    for number in 1, 2:
        before, content = network.bytes, publish(network, number, 3.5)
        assert within(network, 25, lambda content=content: everyone_has(network, content))
        network.run(5)
        assert 9 <= (network.bytes - before) / len(content) < 9.5
    publish(network, 1, 1)
    network.run(3)
    assert everyone_has(network, content)
    assert not any(node.hurried for node in network.nodes)


def test_an_edition_is_refused_unless_it_is_the_founders_and_unaltered():
    network = swarm(2, 0)
    holder = network.nodes[1].anti_entropy
    false = Edition.sign(identity(1), network.swarm, "films", 1, b"films")
    true = Edition.sign(network.nodes[0].identity, network.swarm, "films", 1, b"films")
    assert not holder.pull(wire.Piece(parcel(false.record), 0, b"films"))
    with pytest.raises(RefusedError, match="forged"):
        holder.pull(wire.Piece(parcel(true.record), 0, b"adverts"))
    assert holder.holdings() == []


@pytest.mark.parametrize("claimed", [0, 9])
def test_a_transfer_that_makes_no_progress_does_not_hurry_for_ever(claimed):
    network = swarm(2, 20)
    publish(network, 1, 2)
    node = network.nodes[0]
    stale = node.anti_entropy.push([])
    reply = wire.Message(identity(1).key, holdings=[wire.Holding("films", claimed)], piece=stale)
    for _ in range(10):
        [exchange] = node.start(network.now)
        while exchange.request:
            node.resume(exchange, reply, 7, network.now)
    assert not node.hurried
