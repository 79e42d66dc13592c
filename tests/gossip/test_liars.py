"""Members who hold the swarm's key and lie. Nothing here opens a socket."""

from random import Random

import msgpack
import pytest
from msgspec.structs import replace

from bootstrap.lab.network import EPOCH
from peer import codec
from peer.errors import RefusedError
from peer.gossip import record as records
from peer.gossip.address import LOCAL, host_number
from peer.gossip.ages import DAY
from peer.gossip.caches import MAX_CHECKS
from peer.gossip.paper import make_node
from peer.gossip.settings import Settings
from peer.gossip.wire import Contact, Delta, Piece, Want
from peer.members.swarm import Swarm
from peer.profile import Profile
from tests.gossip.swarms import (
    MEMBERSHIP,
    films,
    identity,
    parcel,
    profiles,
    recall,
    record,
    saying,
    signed,
    swarm,
)
from tests.gossip.test_wire import LOOPBACK, NEVER

LIAR = host_number("203.0.113.9")
TRUE = signed(1, 1, {"1": 5})
GOOD = parcel(signed(2, 1, {"1": 5}))
EDITION = record(identity(1), 1, b"", topic="edition/films")
HELD, EDITED = signed(3, 1, {"1": 5}), signed(3, 2, {"1": 4})


def holding(*profile):
    """A parcel truly signed by the sender, around any bytes."""
    return parcel(record(identity(1), 1, msgpack.packb(profile)))


def telling(*parcels, **fields):
    return saying(identity(1), GOOD, *parcels, contacts=[Contact("192.0.2.5:1", 0)], **fields)


def patching(*parts):
    return telling(parcel(EDITED, body=None, delta=Delta(1, list(parts))))


def altered(true, **fields):
    """A head that its author has signed with other fields."""
    head = replace(codec.decode(true.head[64:], records.Head), **fields)
    return identity(1).sign(b"swarmix record" + true.swarm.id, codec.encode(head))


REFUSED = {
    "forged signature": telling(parcel(TRUE, head=b"x" * 64 + TRUE.head[64:])),
    "no signature": telling(parcel(TRUE, head=bytes(64) + TRUE.head[64:])),
    "altered address": telling(parcel(TRUE, head=TRUE.head.replace(b"7470", b"7471"))),
    "altered profile": telling(parcel(TRUE, body=signed(1, 1, {"1": 1}).body)),
    "forged withdrawal": telling(
        parcel(TRUE, head=TRUE.head[:64] + signed(1, 2, None).head[64:], body=None)
    ),
    "signed for another swarm": telling(parcel(signed(1, 1, {"1": 5}, swarm=Swarm(b"x" * 32)))),
    "under another topic": telling(
        parcel(record(identity(1), 1, TRUE.body, topic="profile/books"))
    ),
    "cut head": telling(parcel(TRUE, head=TRUE.head[:-1])),
    "nested profile": telling(holding([[[[1]]]], [], b"d")),
    "NaN in a profile": telling(holding([float("nan")], [], b"d")),
    "rating off the scale": telling(holding([1], [], b"\xff")),
    "item twice": telling(holding([2, 1, -1], [], b"ddd")),
    "more days than ratings": telling(holding([1], [], b"d", [20_000, 2])),
    "ragged digest": telling(parcel(TRUE), want=Want(b"1234")),
    "edited before time began": telling(parcel(TRUE, head=altered(TRUE, unchanged=2))),
    "running before time began": telling(parcel(TRUE, head=altered(TRUE, running=2))),
    "delta that repeats its base": patching((0, 5), (0, 5)),
    "false edition": telling(piece=Piece(parcel(EDITION, head=b"x" + EDITION.head[1:]), 0, b"")),
    "false decree": telling(decrees=[parcel(TRUE)]),
}


def victim(settings=None):
    node = make_node(identity(99), MEMBERSHIP, settings or Settings(), Random(0))
    node.share({"films": Profile.of({"1": 5})}, EPOCH)
    return node


def state(node):
    cache = films(node)
    held = dict(cache.cache), dict(cache.retired), dict(cache.guests), dict(node.newscast.cache)
    return held, cache.revision, dict(node.author.entries), node.reach.incoming, node.reach.outgoing


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_message_changes_nothing(name):
    node = victim()
    node.answer(saying(identity(3), parcel(HELD)), LIAR, EPOCH)
    [exchange], before = node.start(EPOCH), state(node)
    with pytest.raises(RefusedError):
        node.answer(REFUSED[name], LIAR, EPOCH)
    with pytest.raises(RefusedError):
        node.resume(exchange, REFUSED[name], LIAR, EPOCH)
    assert state(node) == before
    node.answer(telling(), LIAR, EPOCH)
    assert identity(2).id in films(node).cache


@pytest.mark.parametrize("part", [b"other bytes", (0, 5000)])
def test_a_delta_from_another_body_is_left_out_and_its_bearer_is_not_blamed(part):
    """An author can sign two bodies under one stamp, and honest holders then differ."""
    node = victim()
    node.answer(saying(identity(3), parcel(HELD)), LIAR, EPOCH)
    node.answer(patching(part), LIAR, EPOCH)
    assert films(node).cache[identity(3).id].record.head == HELD.head
    assert identity(2).id in films(node).cache


def test_one_message_costs_few_signature_checks(monkeypatch):
    node, checks = victim(), []
    monkeypatch.setattr(records, "is_signed", lambda *signed: not checks.append(signed))
    parcels = [parcel(signed(owner, 1, {"1": 5})) for owner in range(100, 600)]
    parcels += [parcel(record(node.identity, 2**50 + at, None)) for at in range(500)]
    node.answer(saying(identity(1), *parcels), LIAR, EPOCH)
    assert len(checks) == MAX_CHECKS + 1


def dialled(node, now, cycles=100):
    """Whom the node would dial. The exchanges are failed, not made."""
    addresses = set()
    for _ in range(cycles):
        for exchange in node.start(now):
            addresses.add(exchange.partner.address)
            node.fail(exchange)
    return addresses


@pytest.mark.parametrize("protocol", ["default", "paper"])
@pytest.mark.parametrize(("host", "allowed"), [(LIAR, []), (LOCAL, LOOPBACK)])
def test_forbidden_addresses_are_never_chosen(protocol, host, allowed):
    node = victim(Settings.of(protocol, cache=30))
    for owner, address in enumerate(a for a in NEVER + LOOPBACK if "%" not in a):
        lie = parcel(signed(owner, 1, {"1": 5}, address), route=(LOCAL,))
        node.answer(saying(identity(50), lie, contacts=[Contact(address, 0)]), host, EPOCH)
    assert dialled(node, EPOCH) == set(allowed)
    node.answer(saying(identity(50)), host, EPOCH + 99 * DAY)
    assert not node.cache()
    assert dialled(node, EPOCH + 99 * DAY) <= set(allowed)


def test_made_up_domains_leave_room_for_the_usual_ones():
    node = victim()
    topics = [f"profile/{first}{second}" for first in "abcde" for second in "abcde"]
    for topic in [*topics, "profile/books"]:
        message = saying(identity(1), parcel(record(identity(1), 1, TRUE.body, topic=topic)))
        message.sections[0].topic = topic
        node.answer(message, LIAR, EPOCH)
    assert len(node.domains) == 12
    assert node.cache("books")


@pytest.mark.parametrize("targets", [[0], range(1, 80)], ids=["directly", "through relays"])
def test_one_host_with_many_identities_wins_a_limited_share(targets):
    network = swarm(80, 15, Settings(cache=40, neighbors=20))
    taste, rng, fakes = profiles()[0].ratings(), network.rng, set()
    for _ in range(3):
        for target in list(targets) * (1 + 20 // len(targets)):
            addresses = [
                "",
                rng.choice(network.nodes).reach.address,
                f"192.0.2.{rng.randrange(256)}:1",
            ]
            owners = [rng.getrandbits(60) for _ in addresses]
            items = [
                signed(o, 1, taste, a, network.swarm, network.admit)
                for o, a in zip(owners, addresses, strict=True)
            ]
            fakes.update(item.author for item in items)
            routes = [tuple(rng.sample(range(2**32), rng.randrange(3))) for _ in items]
            lies = [parcel(item, route=route) for item, route in zip(items, routes, strict=True)]
            network.nodes[target].answer(saying(identity(owners[0]), *lies), LIAR, network.now)
        network.run(8)
    won = [len(fakes.intersection(films(node).cache)) for node in network.nodes]
    assert won[0] == max(won) == 5
    network.peer_of.update(dict.fromkeys(fakes, -1))
    assert recall(network, [0]) >= 0.95
