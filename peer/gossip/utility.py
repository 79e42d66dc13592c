"""What an entry is worth to a peer, and which entries get the slots of a cache.

Similarity finds the voters. A peer whose ratings have an order also wants timely neighbours, who
are active and like it of late. The two rankings share one cache.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from peer.errors import InputError
from peer.gossip.address import LOCAL
from peer.gossip.entry import Entry
from peer.gossip.events import Event, SimilarityFailed
from peer.gossip.record import Record
from peer.members.admission import Chain
from peer.members.trust import way_down
from peer.profile import Floats, Profile
from peer.recommend.similarity import Similarity, cosine
from peer.recommend.timeliness import timeliness
from peer.stack import Stack


class Scorer:
    def __init__(self, similarity: Similarity, events: list[Event]) -> None:
        self.similarity = similarity
        self.cosine: Similarity = cosine  # timeliness rests on it, whatever the similarity is
        self._events = events

    def __call__(self, own: Profile, others: Stack, day: int | None) -> list[Floats]:
        """An array for each utility. With no day, similarity is the only one."""
        scores = [self.similarities(own, others)]
        if day is not None:
            known = scores[0] if self.similarity is self.cosine else None
            scores.append(timeliness(own, others, day, self.cosine, known))
        return scores

    def similarities(self, own: Profile, others: Stack) -> Floats:
        """A researcher's function may fail on some pairs, which must not stop the peer."""
        try:
            return self.similarity(own, others)
        except InputError as error:
            if len(others) > 1:
                singly = (self.similarities(own, Stack([one])) for one in others.profiles)
                return np.concatenate(list(singly))
            self._events.append(SimilarityFailed(str(error)))
            return np.zeros(len(others))


class Selection(NamedTuple):
    entries: list[Entry]  # the voters first
    bars: tuple[float, ...]  # an entry that beats one of them gets in; none while any would


@dataclass
class Circle:
    """The owner's place among the invitations, and the members that they trust above the usual."""

    chain: Chain
    pinned: frozenset[bytes] = frozenset()

    def branch(self, record: Record) -> bytes:
        """The member at the head of the author's branch."""
        return way_down(self.chain, record.chain)[0] if record.chain else record.author


def by_branches(ranked: list[Entry], quota: int) -> tuple[list[Entry], list[Entry]]:
    """The entries within their branch's share, and the others. A lone branch has no limit."""
    heads = [entry.branch for entry in ranked]
    branches = len(set(heads))
    if branches <= 1 or len(ranked) - (branches - 1) <= quota:  # none can be that large
        return ranked, []
    [(largest, _)] = Counter(heads).most_common(1)
    beyond = [entry for entry in ranked if entry.branch == largest][quota:]
    return [entry for entry in ranked if entry not in beyond], beyond


def by_hosts(ranked: Sequence[Entry], quota: int) -> tuple[list[Entry], list[Entry]]:
    """The entries that are within the share of each host on their route, and the others."""
    counts = Counter(chain.from_iterable([entry.route for entry in ranked]))
    room = {host: quota for host, count in counts.items() if count > quota and host != LOCAL}
    if not room:
        return list(ranked), []
    crowded, beyond = set(room), []
    for entry in [entry for entry in ranked if not crowded.isdisjoint(entry.route)]:
        hosts = crowded.intersection(entry.route)
        if all(room[host] for host in hosts):
            for host in hosts:
                room[host] -= 1
        else:
            beyond.append(entry)
    left_out = set(beyond)
    return [entry for entry in ranked if entry not in left_out], beyond


def select(similar: list[Entry], size: int, voters: int) -> Selection:
    """From entries in order of similarity: the voters, then the two rankings in turn."""
    if len(similar) < size:
        return Selection(similar, ())
    if similar[0].timeliness is None:
        return Selection(similar[:size], (similar[size - 1].similarity,))
    timely = sorted(similar, key=attrgetter("timeliness"), reverse=True)
    chosen, depth = in_turn(similar, timely, size, voters)
    # The last rank may be only partly in, so the bars stand one rank higher.
    last = max(depth - 2, 0)
    timely_bar = (timely[last].timeliness or 0.0) if depth > 1 else 1e300
    return Selection(chosen, (similar[max(last, voters - 1)].similarity, timely_bar))


def in_turn[T](similar: list[T], timely: list[T], size: int, voters: int) -> tuple[list[T], int]:
    """Who gets the slots, and how far down the two rankings that goes."""
    chosen = dict.fromkeys(similar[:voters])
    depth = 0
    while len(chosen) < size and depth < len(similar):
        chosen[timely[depth]] = chosen[similar[depth]] = None
        depth += 1
    return list(chosen)[:size], depth
