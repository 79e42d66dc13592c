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
    from peer import codec
    from peer.errors import RefusedError
    from peer.gossip import wire
    from peer.gossip.anti_entropy import Edition
    from peer.gossip.node import Node
    from peer.gossip.paper import make_node
    from peer.gossip.record import PROFILE, Head, sign
    from peer.gossip.settings import Settings
    from peer.items.described import Described
    from peer.items.domains import FILMS
    from peer.members.identity import SIGNATURE_BYTES, Identity, fingerprint
    from peer.members.membership import Membership
    from peer.members.swarm import Swarm
    from peer.profile import Profile
    from peer.recommend.similarity import MEASURES

NOW = 1.8e9
HOST = 7
TOPIC = PROFILE + FILMS
PEOPLE = [Identity(bytes([number]) * 32) for number in range(5)]
SWARM = Swarm(bytes(32), PEOPLE[1].key, "key")
PROFILES = [
    Profile.of(
        {"1": 5, str(n + 2): 3, f"tt{n}": 4},
        [Described(f"tt{n}", "A film", ("imdb:1",))],
        {"1": 20_000 + n},
    )
    for n in range(len(PEOPLE))
]
LIAR = PEOPLE[-1]
# An input's first byte holds these flags, and above them the similarity.
PAPER, ANSWER, BODY, HEAD = 1, 2, 4, 8


def parcel_of(author: Identity, body: bytes) -> wire.Parcel:
    head = Head(author.key, TOPIC, 2, 0, 0, fingerprint(body), "192.0.2.9:7470")
    return wire.Parcel(sign(author, SWARM, head, body).head, body)


def saying(sender: Identity, parcel: wire.Parcel) -> wire.Message:
    return wire.Message(sender.key, sections=[wire.Section(TOPIC, 2, None, wire.Want(), [parcel])])


def node_of(number: int, flags: int) -> Node:
    similarity = list(MEASURES)[(flags >> 4) % len(MEASURES)]
    settings = Settings("paper" if flags & PAPER else "default", 2, 2, similarity)
    node = make_node(PEOPLE[number], Membership.by_key(SWARM), settings, Random(number))
    node.move(f"192.0.2.{number}:7470")
    node.share({FILMS: PROFILES[number]}, NOW)
    friend = PEOPLE[number + 2]
    node.answer(saying(friend, parcel_of(friend, PROFILES[number + 2].encoded)), HOST, NOW)
    return node


def message_of(flags: int, data: bytes) -> wire.Message:
    """The fuzzer cannot sign, so a member signs its bodies and heads for it."""
    if flags & BODY:
        return saying(LIAR, parcel_of(LIAR, data))
    if flags & HEAD:
        head = LIAR.sign(b"swarmix record" + SWARM.id, data)
        return saying(LIAR, wire.Parcel(head, PROFILES[-1].encoded))
    return codec.decode(data, wire.Message)


def state(node: Node) -> object:
    revisions = [cache.revision for cache in node.caches]
    contacts = dict(node.newscast.cache)
    return dict(node.author.entries), revisions, contacts, node.anti_entropy.holdings()


def attempt(data: bytes) -> None:
    if not data:
        return
    flags = data[0]
    node = node_of(0, flags)
    [exchange], before = node.start(NOW), state(node)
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
    for said in filter(None, [sent, *(later.request for later in node.start(NOW + 1))]):
        node_of(1, flags).answer(codec.decode(codec.encode(said), wire.Message), HOST, NOW + 1)


def seeds() -> list[bytes]:
    """Real conversations, with an edition and a withdrawal aboard."""
    body = PROFILES[-1].encoded
    found = [bytes([BODY]) + body, bytes([HEAD]) + parcel_of(LIAR, body).head[SIGNATURE_BYTES:]]
    for flags in (0, PAPER):
        nodes = [node_of(number, flags) for number in range(3)]
        nodes[1].anti_entropy.absorb([Edition.sign(PEOPLE[1], SWARM, FILMS, 1, b"an edition")])
        for turn in range(12):
            if turn == 6:
                nodes[2].share({}, NOW)
            caller, called = nodes[turn % 3], nodes[(turn + 1) % 3]
            for exchange in caller.start(NOW):
                while request := exchange.request:
                    answer = called.answer(request, HOST, NOW)
                    caller.resume(exchange, answer, HOST, NOW)
                    found.append(bytes([flags]) + codec.encode(request))
                    found.append(bytes([flags | ANSWER]) + codec.encode(answer))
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
