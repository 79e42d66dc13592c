"""An edit travels as a delta, and a settled exchange carries no profile at all."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootstrap.lab import network as networks
from bootstrap.lab.network import Network
from peer import codec
from peer.gossip import delta
from peer.gossip.settings import Settings
from peer.items.described import Described
from peer.profile import EMPTY, Profile
from peer.store.gossip import snapshot
from tests.gossip.swarms import SMALL, is_current, profiles, within

FILMS = {f"title:film{n}:2001": 1 + n % 9 / 2 for n in range(4000)}
SECRET = "title:film2017:2001"


def titled(ratings, dated=True):
    described = [Described(item, f"The {item.upper()}", (item,)) for item in ratings]
    history = {item: 19_000 + int(item[10:-5]) // 3 for item in ratings} if dated else None
    return Profile.of(ratings, described, history)


def hub_and_friends(*shared, hub=EMPTY, settings=SMALL):
    network = Network([hub], settings, 1)
    network.nat = {network.add(profile, buddy=0) for profile in shared}
    network.run(45)  # until the friends know that nobody can dial them
    return network


def exchange_sizes(network, cycles):
    sizes = []
    for peer in sorted(network.online) * cycles:
        before = network.bytes
        network.exchange(peer)
        sizes.append(network.bytes - before)
    return sizes


@pytest.fixture
def sent(monkeypatch):
    """Every message of the simulated network, encoded."""
    messages, size = [], networks.sealed_size
    monkeypatch.setattr(
        networks, "sealed_size", lambda m: messages.append(codec.encode(m)) or size(m)
    )
    return messages


@given(st.randoms(use_true_random=False), st.integers(1, 6))
def test_a_delta_from_any_base_gives_the_newest_body(rng, edits):
    body, bases, old = Random(0).randbytes(5000), {}, {}
    for version in range(edits):
        old[version], at = body, rng.randrange(len(body))
        body = (
            body[:at]
            + Random(version).randbytes(rng.randrange(99))
            + body[at + rng.randrange(99) :]
        )
        bases = delta.succeed(bases, version, old[version], body)
    for version, earlier in old.items():
        made = delta.make(body, version, bases[version])
        assert delta.apply(made, earlier) == body
        assert len(codec.encode(made)) < 150 * edits


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(
    "change", [{"title:film9999:2001": 5}, {SECRET: 0.5}, {SECRET: None}], ids=str
)
def test_one_change_beside_4000_ratings_costs_under_2_kB_an_exchange(change, dated):
    network = hub_and_friends(titled(FILMS, dated), *profiles()[:3])
    network.share(1, titled({item: v for item, v in (FILMS | change).items() if v}, dated))
    assert max(exchange_sizes(network, 3)) < 2000
    assert is_current(network, 1)


def test_numbered_items_with_like_ratings_travel_as_deltas_too():
    ratings = dict.fromkeys(map(str, range(4000)), 4.0)
    network = hub_and_friends(Profile.of(ratings), profiles()[0])
    del ratings["1234"]
    network.share(1, Profile.of(ratings | {"3000": 5, "9000": 3}))
    assert max(exchange_sizes(network, 3)) < 2000
    assert is_current(network, 1)


def test_a_sleeper_gets_one_delta_without_what_came_and_went_meanwhile(sent):
    network = hub_and_friends(titled(FILMS), profiles()[0])
    network.online.remove(2)
    brief = "title:film7777:2001"
    for ratings in (FILMS | {brief: 5}, {item: v for item, v in FILMS.items() if item != SECRET}):
        network.share(1, titled(ratings))
        assert within(network, 3, lambda: is_current(network, 1))
    sent.clear()
    network.online.add(2)
    newcomer = network.add(profiles()[1], buddy=0)
    before = network.bytes
    network.exchange(2)
    assert network.bytes - before < 2000
    network.hurry(newcomer)
    assert is_current(network, 1)
    stored = codec.encode([list(snapshot(node)[0].values()) for node in network.nodes])
    for data in (stored, b"".join(sent)):
        assert b"film2018:" in data
        assert SECRET.encode() not in data and brief.encode() not in data


@pytest.mark.parametrize(
    ("hub", "friend"),
    [(EMPTY, titled(FILMS)), (titled(FILMS), EMPTY), (titled(FILMS), titled(FILMS, False))],
    ids=["empty hub", "empty friend", "both"],
)
@pytest.mark.parametrize("room", [True, False])
def test_a_settled_exchange_is_small_whatever_either_side_holds(hub, friend, room):
    """With no room, neither side's cache keeps the other."""
    network = Network([hub], Settings(cache=60 if room else 1, neighbors=1), 1)
    network.nat = {
        network.add(profile, buddy=0) for profile in (hub, friend, friend, profiles()[0])
    }
    network.run(60)
    assert max(exchange_sizes(network, 20)) < 1600
