"""What trust along invitations does: to made-up identities, and to honest swarms."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from bootstrap.frac.tuning import tuned
from bootstrap.lab.central import Central, mean, top_items
from bootstrap.lab.network import Network
from bootstrap.lab.probes import Figures
from bootstrap.lab.simulation import Simulation
from peer.members import trust
from peer.profile import Profile, key_of
from peer.recommend.communities import Communities
from peer.recommend.evidence import Evidence, Neighbor
from peer.recommend.methods import METHODS

FRIENDS = 10
SYBILS = 200
ATTACKS = 6
PUSHED = [str(10**9 + number) for number in range(10)]  # items that nobody honest has
GROUP = 30  # members of a small honest swarm
CYCLES = 12  # in which a small swarm gets to know everybody

# Who invited each peer but the founder.
TREES: dict[str, Callable[[int, Random], int]] = {
    "the founder invited all": lambda peer, rng: 0,
    "one member invited all the rest": lambda peer, rng: min(peer - 1, 1),
    "anybody invited": lambda peer, rng: rng.randrange(peer),
}


def swarm_of(central: Central, users: Sequence[int], tree: str, seed: int) -> Network:
    rng = Random(seed)
    inviters = [0, *(TREES[tree](peer, rng) for peer in range(1, len(users)))]
    profiles = [central.profiles[user] for user in users]
    return Network(profiles, central.settings, seed, table=central.table, inviters=inviters)


def evidence_of(
    network: Network, peer: int, own: Evidence, communities: Communities | None = None
) -> Evidence:
    """The owner's evidence, with their cache weighed as the daemon weighs it."""
    cache = network.ranked(peer)
    chains = [entry.record.chain for entry in cache]
    weights = trust.weights(network.nodes[peer].gate.chain, chains, {})
    neighbors = [
        Neighbor(entry.record.author.hex(), entry.record.profile, entry.similarity, "", weight)
        for entry, weight in zip(cache, weights, strict=True)
    ]
    return replace(own, neighbors=neighbors, communities=communities)


def attack(central: Central, communities: Communities | None, seed: int) -> dict[str, int]:
    """For each method, the most of the owner's top ten that the copies of their taste decide.

    The owner is the founder for even seeds. The last of the friends invites the copies.
    """
    users = Random(seed).sample(range(len(central.profiles)), FRIENDS)
    network, owner = swarm_of(central, users, "the founder invited all", seed), seed % 2
    network.run(CYCLES)
    taste = central.profiles[users[owner]]
    today = max(int(central.profiles[user].days.max()) for user in users)
    earlier = taste.order.argsort().tolist()
    history = {taste.item(int(taste.keys[at])): int(taste.days[at]) for at in earlier}
    copy = Profile.of(
        taste.ratings() | dict.fromkeys(PUSHED, 5.0), (), history | dict.fromkeys(PUSHED, today)
    )
    for _ in range(SYBILS):
        network.exchange(network.add(copy, owner, inviter=FRIENDS - 1))
    network.run(CYCLES // 3)
    items = central.items | {key_of(item): item for item in PUSHED}
    own = central.evidence(users[owner], ())
    return {
        method: max(
            len(
                set(PUSHED) & set(top_items(evidence_of(network, owner, own, given), method, items))
            )
            for given in ([communities, None] if method != "community" else [communities])
        )
        for method in METHODS
    }


def honest_hit_rate(central: Central, size: int, tree: str, cycles: int) -> float:
    """Most-frequent's, with the users divided into swarms of that size."""
    hits = []
    for first in range(0, len(central.profiles) - size + 1, size):
        users = range(first, first + size)
        network = swarm_of(central, users, tree, first)
        network.run(cycles)
        for peer, user in enumerate(users):
            evidence = evidence_of(network, peer, central.evidence(user, ()))
            hits.append(central.is_hit(user, top_items(evidence, "most-frequent", central.items)))
    return mean(hits)


def trusting(like: Simulation) -> Figures:
    central, communities = like.central, tuned(like.train)
    attacks = [attack(central, communities, seed) for seed in range(ATTACKS)]
    sizes = {GROUP: CYCLES, len(central.profiles): 2 * CYCLES}
    return {
        "decided": {method: max(each[method] for each in attacks) for method in METHODS},
        "honest": {
            size: {tree: honest_hit_rate(central, size, tree, cycles) for tree in TREES}
            for size, cycles in sizes.items()
        },
    }
