"""Measurements that start from a settled swarm. Each returns named figures."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bootstrap.data.dataset import Dataset
from bootstrap.frac.tuning import tuned
from bootstrap.lab.baselines import Baselines
from bootstrap.lab.central import Central, mean
from bootstrap.lab.network import Network
from bootstrap.lab.overlay import shape
from bootstrap.lab.simulation import Faults, Simulation
from bootstrap.lab.snapshot import Snapshot
from bootstrap.lab.splits import Split
from peer.gossip.ages import DAY, LIFETIME
from peer.profile import STEPS_PER_STAR, Profile

Figures = dict[str, Any]
Probe = Callable[[Simulation], Figures]

NEWCOMERS = 50
FIRST_EXCHANGES = 15
CHANGERS = 30  # so many peers edit a rating, and as many withdraw
DEADLINES = 30, 45  # cycles
LOVED = 4.0  # stars
STORM = Faults(loss=0.3, churn=0.01)


def connectivity(simulation: Simulation) -> Figures:
    """Of the online peers, but for those that have only just come back blank.

    Links go by address, since one that its owner has left leads nowhere.
    """
    network, grace = simulation.network, min(FIRST_EXCHANGES, simulation.cycle)
    peers = [peer for peer in sorted(network.online) if network.nodes[peer].partners.cycle >= grace]
    at = {network.nodes[peer].reach.address: peer for peer in peers}
    links = {
        peer: [
            at[entry.record.address] for entry in network.held(peer) if entry.record.address in at
        ]
        for peer in peers
    }
    return {"connected": shape(links).connected}


def recommenders(simulation: Simulation) -> Figures:
    """Hit rates from the gossiped caches, and EASE's at each λ from the same training ratings."""
    central, communities = simulation.central, tuned(simulation.train)
    loved = [u for u, hidden in enumerate(central.hidden) if hidden and hidden[1] >= LOVED]
    split = Split(simulation.train, central.hidden)
    figures: Figures = {"EASE": Baselines(split).eases(), "loved": Baselines(split, loved).eases()}
    for method in ("ridge", "most-frequent"):
        lists = {
            u: central.recommend(u, simulation.held(u), method, communities) for u in central.tested
        }
        figures[method] = [
            mean(central.is_hit(u, lists[u]) for u in users) for users in (lists, loved)
        ]
    return figures


def catastrophe(settled: Simulation) -> Figures:
    """Four peers in five die, and the rest go on for half as long again.

    The dead vote until they expire, so the survivors then live through that, at four cycles a day.
    """
    simulation = Snapshot(settled).restore()
    simulation.kill(0.8)
    simulation.skip(settled.cycle // 2)
    network, central = simulation.network, simulation.central
    survivors = network.online
    figures = {
        "survivors before": settled.hit_rate(survivors),
        "survivors after": simulation.hit_rate(survivors),
        "survivors connected": connectivity(simulation)["connected"],
    }
    for _ in range(2 * round(LIFETIME / DAY) + 4):
        network.now += DAY / 2
        simulation.skip(2)
    simulation.skip(settled.cycle // 4)
    held = [other for peer in survivors for other in network.neighbors(peer)]
    return figures | {
        "dead still held": mean(other not in survivors for other in held),
        "survivors alone": simulation.hit_rate(survivors),
        "survivors' server": central.hit_rate_among(survivors),
    }


def storm(settled: Simulation) -> Figures:
    """Loss and churn set in, and last as long as the swarm took to settle."""
    simulation = Snapshot(settled).restore()
    simulation.experiment = replace(settled.experiment, faults=STORM)
    simulation.skip(settled.cycle - 1)
    return {
        "recall in a storm": simulation.step().recall,
        "connected in a storm": connectivity(simulation)["connected"],
    }


def changes(settled: Simulation) -> Figures:
    """Edits and withdrawals at once. A leaver makes three exchanges and goes offline."""
    network = Snapshot(settled).restore().network
    count = min(CHANGERS, len(network.nodes) // 4)
    chosen = network.rng.sample(range(len(network.nodes)), 2 * count)
    editors, leavers = set(chosen[:count]), set(chosen[count:])
    to_withdraw = sum(holder not in leavers for holder, _ in _copies(network, leavers))
    for peer in sorted(editors):
        network.share(peer, _edited(network.profile(peer)))
    edited = {peer: network.nodes[peer].author.lineage.newest for peer in editors}
    for peer in sorted(leavers):
        network.share(peer)
        for _ in range(3):
            network.exchange(peer)
        network.online.discard(peer)
    figures: Figures = {"regressions": 0}
    held = _copies(network, editors)
    for cycle in range(1, max(DEADLINES) + 1):
        network.run()
        before, held = held, _copies(network, editors)
        figures["regressions"] += sum(held[copy] < before.get(copy, 0) for copy in held)
        figures[f"edits {cycle}"] = mean(at >= edited[owner] for (_, owner), at in held.items())
        figures[f"withdrawals {cycle}"] = 1 - len(_copies(network, leavers)) / to_withdraw
    return figures


def _edited(profile: Profile) -> Profile:
    steps = profile.steps.copy()
    steps[0] = STEPS_PER_STAR * (1 if steps[0] > STEPS_PER_STAR else 5)
    return Profile(profile.keys, steps, profile.named, profile.days, profile.order, profile.domain)


def _copies(network: Network, owners: set[int]) -> dict[tuple[int, int], int]:
    """The version of each (holder, owner) in an online peer's cache."""
    return {
        (holder, owner): entry.record.version
        for holder in network.online
        for entry in network.held(holder)
        if (owner := network.peer_of[entry.record.author]) in owners
    }


def newcomers(like: Simulation) -> Figures:
    """Settle a swarm without some users, who then join one by one, each with a random buddy."""
    train, settings, seed = like.train, like.experiment.settings, like.seed
    order = np.random.default_rng(seed).permutation(len(train.users)).tolist()
    shuffled = {str(place): train.ratings(user) for place, user in enumerate(order)}
    central = Central(Dataset.from_ratings(train.name, shuffled, train.described), settings)
    residents = len(order) - min(NEWCOMERS, len(order) // 4)
    network = Network(central.profiles[:residents], settings, seed, table=central.table)
    network.run(like.cycle)
    recalls = []
    for profile in central.profiles[residents:]:
        peer = network.add(profile, network.rng.randrange(residents))
        for _ in range(FIRST_EXCHANGES):
            network.exchange(peer)
        voters = network.neighbors(peer)[: settings.neighbors]
        recalls.append(central.recall(peer, voters, among=peer))
    return {"newcomers": len(recalls), "newcomers' recall": mean(recalls)}
