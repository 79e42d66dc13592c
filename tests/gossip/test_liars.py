"""Members who hold the swarm's key and lie. Nothing here opens a socket."""

import msgpack
import pytest

from peer.errors import RefusedError
from peer.gossip import entry as entries
from peer.gossip.address import LOCAL, host_number
from peer.gossip.entry import Item
from peer.gossip.settings import Settings
from peer.gossip.swarmix import MAX_CHECKS
from peer.gossip.wire import Contact, Message, Piece, Want
from tests.gossip.swarms import identity, parcel, profiles, recall, signed, swarm
from tests.gossip.test_wire import LOOPBACK, NEVER

LIAR = host_number("203.0.113.9")
SENDER = identity(1).id[:8]
WANT = Want(1, b"1234", None, 0)
TRUE = signed(1, 1, {"1": 5})
GOOD = parcel(signed(2, 1, {"1": 5}))


def holding(*profile, **claims):
    """A parcel truly signed by the sender, around any bytes."""
    return parcel(Item.sign(identity(1), 1, "", msgpack.packb(profile)), **claims)


def saying(*parcels, **fields):
    return Message(SENDER, parcels=[GOOD, *parcels], contacts=[Contact("192.0.2.5:1", 0)], **fields)


REFUSED = {
    "forged signature": saying(parcel(TRUE, heartbeat=bytes(64) + TRUE.heartbeat[64:])),
    "altered address": saying(parcel(TRUE, heartbeat=TRUE.heartbeat.replace(b"7470", b"7471"))),
    "altered profile": saying(parcel(TRUE, profile=signed(1, 1, {"1": 1}).encoded)),
    "forged withdrawal": saying(
        parcel(
            TRUE, heartbeat=TRUE.heartbeat[:64] + signed(1, 2, None).heartbeat[64:], profile=None
        )
    ),
    "cut heartbeat": saying(parcel(TRUE, heartbeat=TRUE.heartbeat[:-1])),
    "nested profile": saying(holding([[[[1]]]], [], b"d")),
    "NaN in a profile": saying(holding([float("nan")], [], b"d")),
    "rating off the scale": saying(holding([1], [], b"\xff")),
    "item twice": saying(holding([1, 0], [], b"dd")),
    "bad profile that is not news": saying(holding([1], [], b"", age=2**31), want=WANT),
    "ragged digest": saying(parcel(TRUE), want=WANT._replace(digest=b"123")),
    "empty digest": saying(parcel(TRUE), want=WANT._replace(digest=b"")),
    "false edition": saying(piece=Piece(bytes(80), 0, b"")),
}


def state(node):
    swarmix = node.swarmix
    held = dict(swarmix.cache), dict(swarmix.retired), dict(node.newscast.cache)
    return held, swarmix.revision, node.own, node.incoming, node.outgoing


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_message_changes_nothing(name):
    network = swarm(3, 3)
    node = network.nodes[0]
    exchange, before = node.start(network.now), state(node)
    with pytest.raises(RefusedError):
        node.answer(REFUSED[name], LIAR, network.now)
    with pytest.raises(RefusedError):
        node.resume(exchange, REFUSED[name], LIAR, network.now)
    assert state(node) == before
    node.answer(saying(), LIAR, network.now)
    assert identity(2).id in node.swarmix.cache


def test_one_message_costs_few_signature_checks(monkeypatch):
    network = swarm(1, 0)
    node, checks = network.nodes[0], []
    monkeypatch.setattr(entries, "is_signed", lambda *signed: not checks.append(signed))
    parcels = [parcel(signed(owner, 1, {"1": 5})) for owner in range(500)]
    parcels += [parcel(Item.sign(node.identity, 2**50 + at, "", None)) for at in range(500)]
    node.answer(Message(SENDER, parcels=parcels), LIAR, network.now)
    assert len(checks) == MAX_CHECKS + 1


def dialled(network, cycles=100):
    """Whom the only node would dial. The exchanges are failed, not made."""
    node, addresses = network.nodes[0], set()
    for _ in range(cycles):
        if exchange := node.start(network.now):
            addresses.add(exchange.partner.address)
            node.fail(exchange)
    return addresses


@pytest.mark.parametrize("protocol", ["default", "paper"])
@pytest.mark.parametrize(("host", "allowed"), [(LIAR, []), (LOCAL, LOOPBACK)])
def test_forbidden_addresses_are_never_chosen(protocol, host, allowed):
    network = swarm(1, 0, Settings.of(protocol, cache=30))
    for owner, address in enumerate(a for a in NEVER + LOOPBACK if not set(a) & set("%/")):
        lie = parcel(signed(owner, 1, {"1": 5}, address), route=(LOCAL,))
        message = Message(SENDER, parcels=[lie], contacts=[Contact(address, 0)])
        network.nodes[0].answer(message, host, network.now)
    assert dialled(network) == set(allowed)
    network.now += 99 * entries.DAY
    network.nodes[0].partners.remember(network.nodes[0].swarmix.expire(network.now))
    assert dialled(network) <= set(allowed)


def test_a_false_sender_cannot_make_a_neighbour_look_busy_or_met():
    network = swarm(3, 5)
    victim = network.held(0)[0]
    before = victim.load, victim.met, victim.route, victim.holds_us
    network.nodes[0].cycle += 1
    network.nodes[0].answer(Message(victim.item.sender, 127, WANT), LIAR, network.now)
    assert (victim.load, victim.met, victim.route, victim.holds_us) == before


@pytest.mark.parametrize("targets", [[0], range(1, 80)], ids=["directly", "through relays"])
def test_one_host_with_many_identities_wins_a_limited_share(targets):
    network = swarm(80, 15, Settings(cache=40, neighbors=20))
    taste, rng, fakes = profiles()[0].ratings(), network.rng, set()
    for _ in range(3):
        for target in list(targets) * (1 + 20 // len(targets)):
            addresses = ["", rng.choice(network.nodes).address, f"192.0.2.{rng.randrange(256)}:1"]
            items = [signed(rng.getrandbits(60), 1, taste, address) for address in addresses]
            fakes.update(item.id for item in items)
            routes = [rng.sample(range(2**32), rng.randrange(3)) for _ in items]
            lies = [parcel(item, route=route) for item, route in zip(items, routes, strict=True)]
            network.nodes[target].answer(Message(items[0].sender, parcels=lies), LIAR, network.now)
        network.run(8)
    won = [len(fakes.intersection(node.swarmix.cache)) for node in network.nodes]
    assert won[0] == max(won) == 5
    network.peer_of.update(dict.fromkeys(fakes, -1))
    assert recall(network, [0]) >= 0.95
