"""Trust: how much say each member has in the owner's recommendations.

It spreads along invitations. The way from the owner to a member leads up through the owner's
inviters and then down. The first member on the way down heads a branch: all who are behind them.
Identities are free, so a branch that dwarfs everybody else counts as hardly more than its head.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from peer.members.admission import Chain

USUAL = 1.0
MAX_TRUST = 2.0
FEW = 6  # members of a branch that always count in full
DWARFS = 4  # a branch of up to so many times the others counts in full
CROWD = 10  # members outside a branch, beyond whom the branch's say may grow
ONE_VOICE = 0.9  # just under one vote, so that any other member wins a tie


def way_down(own: Chain, chain: Chain) -> list[bytes]:
    """The members from the head of the branch to the chain's last. One of our inviters is alone."""
    shared = 0
    for mine, theirs in zip(own, chain[:-1], strict=False):
        if mine.member != theirs.member:
            break
        shared += 1
    return [step.member for step in chain[shared:]]


def weights(own: Chain, chains: Sequence[Chain], chosen: Mapping[bytes, float]) -> list[float]:
    """For each chain, its last member's say. What the owner has `chosen` by name comes first."""
    ways = [way_down(own, chain) for chain in chains]
    levels = [_level(way, chosen) for way in ways]
    counted = [way for way, level in zip(ways, levels, strict=True) if level]
    sizes = Counter(way[0] for way in counted if way[-1] not in chosen)
    found = []
    for way, level in zip(ways, levels, strict=True):
        if way[-1] in chosen or not level:
            found.append(level)
        else:
            size = sizes[way[0]]
            found.append(level * _say(size, len(counted) - size) / size)
    return found


def _level(way: Sequence[bytes], chosen: Mapping[bytes, float]) -> float:
    """As chosen by name, or else that of the nearest inviter who has one, up to the usual."""
    if way[-1] in chosen:
        return chosen[way[-1]]
    return min(USUAL, next((chosen[m] for m in reversed(way) if m in chosen), USUAL))


def _say(branch: int, others: int) -> float:
    """With nobody else to compare it with, a branch is simply the swarm."""
    if branch <= max(FEW, DWARFS * others) or not others:
        return branch
    return min(branch, ONE_VOICE * max(1, others / CROWD) ** 4)
