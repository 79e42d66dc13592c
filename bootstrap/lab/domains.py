"""Four domains in one peer, against a swarm for each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bootstrap.data.load import load
from bootstrap.lab.central import Central, mean
from bootstrap.lab.hits.runs import HOW_TO_READ
from bootstrap.lab.network import Network
from bootstrap.lab.splits import MIN_RATINGS, only
from bootstrap.lab.targets import row
from bootstrap.lab.verdicts import Row
from peer.gossip.settings import Settings

DATA_SETS = "ml-100k", "book-crossing", "hetrec2011-lastfm-2k", "steam"
NOISE = 0.005  # of recall


class Outcome(NamedTuple):
    recall: dict[str, float]  # by data set
    bytes_per_peer: float


def measure(names: Sequence[str], folder: Path, peers: int, cycles: int) -> Outcome:
    """Peer n has the ratings of the nth user of each data set, so its tastes are unrelated."""
    settings, centrals = Settings(), {}
    for name in names:
        data = load(str(folder / name), **HOW_TO_READ.get(name, {}))
        centrals[name] = Central(
            only(data, np.diff(data.indptr) >= MIN_RATINGS).first(peers), settings
        )
    profiles = list(zip(*(central.profiles for central in centrals.values()), strict=True))
    network = Network(profiles, settings, 0)
    network.run(cycles)
    recall = {
        name: mean(
            central.recall(peer, network.neighbors(peer, own.domain)[: settings.neighbors])
            for peer, own in enumerate(central.profiles)
        )
        for name, central in centrals.items()
    }
    return Outcome(recall, network.bytes / len(profiles))


def rows(together: Outcome, alone: Sequence[Outcome]) -> Iterator[Row]:
    for outcome in alone:
        [(name, recall)] = outcome.recall.items()
        yield row(f"{name}: recall alone", recall, "{:.4f}")
        yield row("  beside the others", together.recall[name], "{:.4f}", recall - NOISE)
    apart = sum(outcome.bytes_per_peer for outcome in alone)
    yield row("Traffic per peer in four swarms", apart / 1000, "{:,.0f} kB")
    yield row("  in one", together.bytes_per_peer / 1000, "{:,.0f} kB", most=apart / 1000)
