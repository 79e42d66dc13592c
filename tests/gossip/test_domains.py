"""Several domains in one peer, and peers of a later version."""

from random import Random

import msgpack

from bootstrap.lab.network import Network
from peer import codec
from peer.gossip import wire
from peer.gossip.record import Record
from peer.members.identity import SIGNATURE_BYTES, fingerprint
from peer.profile import EMPTY, Profile
from tests.gossip.swarms import FILMS, SMALL, identity, profiles, recall, swarm, within
from tests.gossip.test_exchange import everyone_has, publish

SIZE = 60


def as_books(profile):
    return Profile(profile.keys, profile.steps, {}, domain="books")


def test_each_domain_finds_its_own_neighbours_for_fewer_bytes_than_a_swarm_each():
    films = profiles()[:SIZE]
    books = [as_books(profile) for profile in Random(0).sample(profiles()[SIZE:], SIZE)]
    together = Network(list(zip(films, books, strict=True)), SMALL, 1)
    alone = [Network(films, SMALL, 1), Network(books, SMALL, 1)]
    for network in (together, *alone):
        network.run(50)
    for network in alone:
        together.domain = network.domain
        assert recall(together) >= recall(network) - 0.01 > 0.95
    assert together.bytes < sum(network.bytes for network in alone)


def test_a_hub_holds_domains_that_it_has_no_ratings_in_and_one_can_be_withdrawn():
    network, (one, other) = Network([EMPTY], SMALL, 1), profiles()[:2]
    reader = network.add([one, as_books(other)], buddy=0)
    network.nat = {reader, network.add(other, buddy=0)}
    network.run(3)
    assert network.neighbors(2, "books") == network.neighbors(2, "films") == [reader]
    network.share(reader, one)
    assert within(network, 3, lambda: not network.neighbors(2, "books"))
    assert network.neighbors(2, "films") == [reader]


def test_an_edition_of_books_leaves_that_of_films():
    network = swarm(5, 3)
    films = publish(network, 1, 0.1)
    network.run(5)
    books = publish(network, 2, 1.5, "books")
    assert within(network, 10, lambda: everyone_has(network, books, "books"))
    assert everyone_has(network, films)


def test_a_peer_of_a_later_version_gets_along_with_this_one():
    """It has one more field in every structure, and one more topic."""
    network, later, more = swarm(3, 5), identity(1), {"new": [1, [2]]}
    node, admission = network.nodes[0], network.admit(later)

    def parcel(topic, body):
        now = int(network.now * 1000)
        head = [
            later.key,
            topic,
            now,
            0,
            0,
            fingerprint(body),
            "",
            "Later",
            fingerprint(admission),
            more,
        ]
        signed = later.sign(b"swarmix record" + network.swarm.id, msgpack.packb(head))
        return [
            *msgpack.unpackb(codec.encode(wire.Parcel(signed, body, admission=admission))),
            more,
        ]

    def extended(shape):
        return [*msgpack.unpackb(codec.encode(shape)), more]

    body = msgpack.packb([[2, 0], [["tt1", "New", [], [], "", more]], b"\xfa\xfa", [], more])
    sections = [
        extended(wire.Section(topic, 1, None, extended(wire.Want()), [parcel(topic, body)]))
        for topic in ("reviews", FILMS)
    ]
    data = msgpack.packb(extended(wire.Message(later.key, sections=sections)))
    answer = node.answer(codec.decode(data, wire.Message), 7, network.now)
    [section] = answer.sections
    sent = {Record(network.swarm, p.head, p.body).author for p in section.parcels}
    assert (section.topic, sent) == (FILMS, {node.identity.id for node in network.nodes})

    network.run(5)
    for node in network.nodes:  # and its record is passed on with all its fields
        [held] = [entry.record for entry in node.cache() if entry.record.key == later.key]
        assert held.profile.ratings() == {"1": 5, "tt1": 5}
        assert (
            msgpack.unpackb(held.body)[-1]
            == msgpack.unpackb(held.head[SIGNATURE_BYTES:])[-1]
            == more
        )
