#!/usr/bin/env python3
"""Fuzz what lies behind the encryption: the decoder, and a node of either protocol.

    python scripts/fuzz.py [SECONDS]

Anything but a RefusedError is a finding, and so is a refusal that changes the node. libFuzzer
saves the input as crash-* in the working folder. Needs `pip install atheris`; opens no socket.
"""

import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["peer"]):
    from peer.errors import RefusedError
    from peer.gossip import wire
    from peer.gossip.anti_entropy import Edition
    from peer.gossip.entry import Entry, Item
    from peer.gossip.node import Node
    from peer.gossip.paper import make_node
    from peer.gossip.settings import Settings
    from peer.items.described import Described
    from peer.members.identity import SIGNATURE_BYTES, Identity
    from peer.profile import EMPTY, Profile
    from peer.recommend.similarity import MEASURES

NOW = 1.8e9
HOST = 7
PEOPLE = [Identity(bytes([number]) * 32) for number in range(5)]
PROFILES = [
    Profile.of({"1": 5, str(n + 2): 3, f"tt{n}": 4}, [Described(f"tt{n}", "A film", ("imdb:1",))])
    for n in range(len(PEOPLE))
]
ITEMS = [
    Item.sign(person, 1, f"192.0.2.{number}:7470", PROFILES[number].encoded)
    for number, person in enumerate(PEOPLE)
]
LIAR = PEOPLE[-1]
# An input's first byte holds these flags, and above them the similarity.
PAPER, ANSWER, PROFILE, HEARTBEAT = 1, 2, 4, 8


def node_of(number: int, flags: int) -> Node:
    similarity = list(MEASURES)[(flags >> 4) % len(MEASURES)]
    settings = Settings("paper" if flags & PAPER else "default", 2, 2, similarity)
    node = make_node(PEOPLE[number], settings, Random(number), PEOPLE[1].key)
    node.address = ITEMS[number].address
    node.restore(Entry(ITEMS[number], NOW), [Entry(ITEMS[number + 2], NOW)], [], NOW)
    return node


def message_of(flags: int, data: bytes) -> wire.Message:
    """The fuzzer cannot sign, so a member signs its profiles and heartbeats for it."""
    if flags & PROFILE:
        parcel = wire.Parcel(Item.sign(LIAR, 2, "", data).heartbeat, data, 0, (), 0)
    elif flags & HEARTBEAT:
        parcel = wire.Parcel(LIAR.sign(b"swarmix heartbeat", data), ITEMS[-1].encoded, 0, (), 0)
    else:
        return wire.decode(data, wire.Message)
    return wire.Message(ITEMS[-1].sender, 0, wire.Want(1, b"1234", None, 0), [parcel])


def state(node: Node) -> object:
    return node.own, node.swarmix.revision, dict(node.newscast.cache), node.anti_entropy.holding()


def attempt(data: bytes) -> None:
    if not data:
        return
    flags = data[0]
    node = node_of(0, flags)
    exchange, before = node.start(NOW), state(node)
    assert exchange
    try:
        message = message_of(flags, data[1:])
        if flags & ANSWER:
            node.resume(exchange, message, HOST, NOW)
            sent = exchange.request
        else:
            sent = node.answer(message, HOST, NOW)
    except RefusedError:
        assert state(node) == before
        return
    # What it took must not make it say, now or later, anything that others would refuse.
    later = node.start(NOW + 1)
    for said in filter(None, [sent, later and later.request]):
        node_of(1, flags).answer(wire.decode(wire.encode(said), wire.Message), HOST, NOW + 1)


def seeds() -> list[bytes]:
    """Real conversations, with an edition and a withdrawal aboard."""
    found = [
        bytes([PROFILE]) + PROFILES[-1].encoded,
        bytes([HEARTBEAT]) + ITEMS[-1].heartbeat[SIGNATURE_BYTES:],
    ]
    for flags in (0, PAPER):
        nodes = [node_of(number, flags) for number in range(3)]
        nodes[1].anti_entropy.absorb([Edition.sign(PEOPLE[1], 1, b"an edition")])
        for turn in range(12):
            if turn == 6:
                nodes[2].share(EMPTY, NOW)
            caller, called = nodes[turn % 3], nodes[(turn + 1) % 3]
            exchange = caller.start(NOW)
            while exchange and (request := exchange.request):
                reply = called.answer(request, HOST, NOW)
                caller.resume(exchange, reply, HOST, NOW)
                found.append(bytes([flags]) + wire.encode(request))
                found.append(bytes([flags | ANSWER]) + wire.encode(reply))
    return found


def main() -> None:
    seconds = int(sys.argv[1]) if len(sys.argv) > 1 else 180
    with TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=1024"]
        atheris.Setup([sys.argv[0], corpus, "-seed=1", *limits], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
