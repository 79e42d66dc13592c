"""Runs the simulations that the targets need: each once, in a process of its own."""

import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bootstrap.data.dataset import Dataset
from bootstrap.data.load import load
from bootstrap.lab import jobs
from bootstrap.lab.probes import Figures, Probe
from bootstrap.lab.simulation import Cycle, Experiment, Simulation

# Slowest first, so that no core is left waiting at the end.
AMAZON, ML_1M, LASTFM, ML_SMALL, ML_100K = DATA_SETS = (
    "amazon-beauty",
    "ml-1m",
    "hetrec2011-lastfm-2k",
    "ml-latest-small",
    "ml-100k",
)
SETTLED = 10  # the last cycles, which count as settled


class Run(NamedTuple):
    data: str
    experiment: Experiment = Experiment()
    seed: int = 0
    cycles: int = 100
    traced: bool = True  # measured at every cycle, as by `simulate`, or else only at the end
    until: float = np.inf  # a recall to stop at


Need = tuple[Run, *tuple[Probe, ...]]


def measure_all(
    needs: Iterable[Need], folder: Path, cores: int | None, most_cycles: int, peers: int | None
) -> Mapping[Run, Figures]:
    probes: dict[Run, list[Probe]] = defaultdict(list)
    for run, *wanted in sorted(needs, key=lambda need: DATA_SETS.index(need[0].data)):
        probes[run] += wanted
    work = [partial(measure, run, own, folder, most_cycles, peers) for run, own in probes.items()]
    return dict(zip(probes, jobs.apart(work, cores), strict=True))


def measure(
    run: Run, probes: list[Probe], folder: Path, most_cycles: int, peers: int | None
) -> Figures:
    def read() -> Dataset:
        data = load(str(folder / run.data), counts=run.data == LASTFM)
        return data.first(peers) if peers else data

    figures, simulation = trace(run._replace(cycles=min(run.cycles, most_cycles)), read)
    for probe in probes:
        figures |= probe(simulation)
    return figures


def trace(
    run: Run, read: Callable[[], Dataset], watch: Callable[[Cycle], None] | None = None
) -> tuple[Figures, Simulation]:
    """The CPU time includes reading the data and finding the true neighbours."""
    began, cycles = time.process_time(), run.cycles
    simulation = Simulation(read(), run.experiment, run.seed)
    network = simulation.network
    if not run.traced:
        simulation.skip(max(cycles - SETTLED, 0))
    steps, spent, exchanges = [], [network.bytes], [network.exchanges]
    while simulation.cycle < cycles:
        steps.append(simulation.step())
        spent.append(network.bytes)
        exchanges.append(network.exchanges)
        if watch:
            watch(steps[-1])
        if steps[-1].recall >= run.until:
            break
    settled = max(len(steps) - SETTLED, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "peers": len(network.nodes),
        "scored": len(simulation.central.scored),
        "last": steps[-1],
        "recall": [cycle.recall for cycle in steps],
        "bytes so far": [total / len(network.nodes) for total in spent[1:]],
        "bytes per exchange": (spent[-1] - spent[settled]) / (exchanges[-1] - exchanges[settled]),
        "load": max(network.incoming) / np.mean(network.incoming),
        "seconds": time.process_time() - began,
        "memory": peak if sys.platform == "darwin" else peak * 1024,
        "central hit rate": simulation.central.hit_rate(),
    }, simulation
