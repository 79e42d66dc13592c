"""Small simulated swarms, and what the tests ask of them."""

from functools import cache
from random import Random

import numpy as np

from bootstrap.data.load import load
from bootstrap.lab.network import EPOCH, Network
from peer.gossip.entry import Entry, Item
from peer.gossip.settings import Settings
from peer.members.identity import Identity
from peer.profile import Profile, Stack
from peer.recommend.similarity import resolve

SMALL = Settings(cache=16, neighbors=8)


@cache
def profiles():
    return load("sample").profiles()


def swarm(size=40, cycles=20, settings=SMALL, seed=1):
    network = Network(profiles()[:size], settings, seed)
    network.run(cycles)
    return network


def identity(number):
    return Identity(Random(f"stranger {number}").randbytes(32))


def signed(owner, timestamp, ratings, address="192.0.2.1:7470"):
    """With None for the ratings, a withdrawal."""
    encoded = None if ratings is None else Profile.of(ratings).encoded
    return Item.sign(identity(owner), timestamp, address, encoded)


def parcel(item, **claims):
    return Entry(item, EPOCH).parcel(EPOCH)._replace(**claims)


def recall(network, peers=None):
    """The share of their true nearest among the online peers that these peers hold."""
    online = sorted(network.online)
    everyone = Stack([network.nodes[peer].own.item.profile for peer in online])
    shares = []
    for peer in peers or online:
        node = network.nodes[peer]
        scores = resolve(node.settings.similarity)(node.own.item.profile, everyone)
        nearest = [online[at] for at in np.argsort(-scores) if online[at] != peer]
        true = nearest[: node.settings.neighbors]
        shares.append(len(set(true) & set(network.neighbors(peer))) / len(true))
    return np.mean(shares)


def copies(network, owner):
    """The online peers' entries for one owner, by holder."""
    wanted = network.nodes[owner].identity.id
    caches = {peer: network.nodes[peer].swarmix.cache for peer in network.online}
    return {peer: held[wanted] for peer, held in caches.items() if wanted in held}


def is_current(network, owner):
    """Whether the owner has copies, and all are of its present profile."""
    hashes = {entry.item.profile_hash for entry in copies(network, owner).values()}
    return hashes == {network.nodes[owner].own.item.profile_hash}


def edit(network, peer):
    node = network.nodes[peer]
    ratings = node.own.item.profile.ratings()
    node.share(Profile.of({**ratings, str(900_000 + len(ratings)): 4.0}), network.clock(peer))


def within(network, cycles, condition):
    for _ in range(cycles):
        if condition():
            return True
        network.run()
    return condition()


def is_connected(network):
    """Whether entries and contacts link all online peers, in either direction."""
    peer_at = {network.nodes[peer].address: peer for peer in network.online}
    links = {}
    for peer in network.online:
        contacts = map(peer_at.get, network.nodes[peer].newscast.cache)
        links[peer] = network.online.intersection([*network.neighbors(peer), *contacts])
    reached, size = {min(network.online)}, 0
    while len(reached) > size:
        size = len(reached)
        for peer, others in links.items():
            if peer in reached or others & reached:
                reached |= others | {peer}
    return reached == network.online
