"""How the protocol grows with the swarm, on more generated people than any real data set has."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bootstrap.data.dataset import Dataset
from bootstrap.lab.bench import Run, trace
from bootstrap.lab.probes import Figures
from bootstrap.lab.simulation import Cycle, Experiment

RECALL = 0.9
SCORED = 1000  # peers, of whatever many
ITEMS = 20_000
INTERESTS = 200  # each has items of its own
USUAL_RATINGS = 12  # the median; one person in a hundred has six times as many
MAINSTREAM = 0.25  # the share of ratings that go to what is popular, whatever the interest


def generated(users: int, seed: int = 0) -> Dataset:
    """Each person has two interests. Interests, and the items of each, are popular by Zipf's law.

    The items are the same for any number of users, as a catalog's would be.
    """
    rng = np.random.default_rng(seed)
    counts = rng.lognormal(np.log(USUAL_RATINGS), 0.77, users).clip(5, 500).astype(int)
    rows = np.arange(users, dtype=np.int32).repeat(counts)

    def popular(among: int, size: int) -> NDArray[np.int64]:
        odds = 1 / (np.arange(among) + 5)
        return rng.choice(among, size, p=odds / odds.sum())

    own = popular(INTERESTS, 2 * users).reshape(users, 2)[rows, rng.integers(2, size=len(rows))]
    columns = own + INTERESTS * popular(ITEMS // INTERESTS, len(rows))
    columns = np.where(rng.random(len(rows)) < MAINSTREAM, popular(ITEMS, len(rows)), columns)
    stars = rng.choice([2.0, 3.0, 4.0, 5.0], len(rows), p=[0.1, 0.2, 0.4, 0.3])
    names = [[str(number + 1) for number in range(size)] for size in (users, ITEMS)]
    return Dataset.from_rows("generated", names[0], names[1], rows, columns.astype(np.int32), stars)


def measure(peers: int, most_cycles: int) -> Figures:
    """Gossip until the sample's recall is good. That can take hours, so each cycle is reported."""

    def report(step: Cycle) -> None:
        print(f"{peers:,} peers, cycle {step.cycle}: recall {step.recall:.3f}", file=sys.stderr)

    run = Run("generated", Experiment(sample=SCORED), cycles=most_cycles, until=RECALL)
    figures, _ = trace(run, lambda: generated(peers), report)
    return figures


def plot(results: Sequence[Figures], path: Path) -> None:
    from matplotlib.figure import Figure

    from bootstrap.lab.figures import COLOURS, styled

    reached = [own for own in results if own["last"].recall >= RECALL]
    panels = {
        f"Cycles to a recall of {RECALL}": [own["last"].cycle for own in reached],
        "kB a peer until then": [own["bytes so far"][-1] / 1000 for own in reached],
        "Busiest over the mean": [own["load"] for own in reached],
    }
    with styled():
        figure = Figure((11, 3.1), dpi=110, layout="constrained")
        curves, *others = figure.subplots(1, 4)
        for own in results:  # also those that were stopped early
            curves.plot(np.arange(len(own["recall"])) + 1, own["recall"], label=f"{own['peers']:,}")
        curves.set(title="Recall", xlabel="Cycle", ylim=(0, 1))
        curves.legend(title="Peers", fontsize="small")
        for axes, (title, values) in zip(others, panels.items(), strict=True):
            axes.plot([own["peers"] for own in reached], values, "o-", color=COLOURS["default"])
            axes.set(
                title=title, xlabel="Peers", xscale="log", ylim=(0, 1.1 * max(values, default=1))
            )
            axes.xaxis.set_major_formatter("{x:,.0f}")
        figure.savefig(path)
