"""The buddy graph that a swarm starts from: connected, sparse, and blind to taste."""

from random import Random

LINKS_PER_PEER = 2.5


def buddy_graph(size: int, rng: Random) -> list[list[int]]:
    """Each peer's buddies: a random tree, and random links up to the paper's mean degree."""
    links = {(rng.randrange(peer), peer) for peer in range(1, size)}
    wanted = min(round(size * LINKS_PER_PEER / 2), size * (size - 1) // 2)
    while len(links) < wanted:
        first, second = sorted(rng.sample(range(size), 2))
        links.add((first, second))
    buddies: list[list[int]] = [[] for _ in range(size)]
    for first, second in sorted(links):
        buddies[first].append(second)
        buddies[second].append(first)
    for own in buddies:
        rng.shuffle(own)
    return buddies
