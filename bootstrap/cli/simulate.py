"""`swarmix simulate`: a whole swarm in one process, measured against a central server."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from bootstrap.cli.lab_options import trial_options
from bootstrap.data.options import DataChoice, data_options
from peer import limits
from peer.cli.options import protocol_options
from peer.cli.output import emit_json, json_option, say, table
from peer.recommend.methods import METHODS

if TYPE_CHECKING:
    from bootstrap.lab.trials import Outcome

ROWS = 20  # about as many cycles as the table shows


class _Form(click.ParamType):  # type: ignore[type-arg]
    """Text that `parse` reads, or refuses with a ValueError."""

    def __init__(self, name: str, parse: Callable[[str], object], expected: str) -> None:
        self.name, self._parse, self._expected = name, parse, expected

    def convert(self, value: Any, param: Any, ctx: Any) -> object:
        try:
            return self._parse(str(value))
        except ValueError:
            self.fail(f"{value!r} is not {self._expected}")


def _share(text: str) -> float:
    if not 0 <= (share := float(text)) <= 1:
        raise ValueError
    return share


def _split(text: str) -> tuple[int, int]:
    start, end = map(int, text.split(":"))
    if not 0 <= start < end:
        raise ValueError
    return start, end


def _fail(text: str) -> tuple[float, int]:
    share, cycle = text.split("@")
    if int(cycle) < 0:
        raise ValueError
    return _share(share), int(cycle)


_SHARE = _Form("SHARE", _share, "a share from 0 to 1, such as 0.3")


@click.command()
@data_options()
@protocol_options(protocols=("default", "paper", "vicinity"))
@click.option(
    "--gossip-length",
    type=click.IntRange(1, limits.MAX_CACHE),
    metavar="N",
    help="Entries that Vicinity sends at a time.  [default: 5]",
)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="most-frequent",
    show_default=True,
    help="The recommender, on the peers and on the central server.",
)
@click.option("--loss", type=_SHARE, default=0, help="The chance that a message is lost.")
@click.option(
    "--churn", type=_SHARE, default=0, help="Peers that leave each cycle, to come back blank."
)
@click.option(
    "--split",
    type=_Form("FROM:TO", _split, "FROM:TO with FROM below TO, such as 20:60"),
    help="Cut the swarm in two after one cycle, and mend it after the other.",
)
@click.option(
    "--fail",
    type=_Form("SHARE@CYCLE", _fail, "a share from 0 to 1 and a cycle, such as 0.4@50"),
    help="So many peers die after that cycle.",
)
@trial_options(trials=1, fewest_cycles=1)
@json_option
def simulate(
    data: DataChoice,
    protocol: Any,
    cache: int | None,
    neighbors: int | None,
    similarity: str | None,
    gossip_length: int | None,
    method: Any,
    loss: float,
    churn: float,
    split: tuple[int, int] | None,
    fail: tuple[float, int] | None,
    cycles: int,
    trials: int,
    seed: int,
    peers: int | None,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Simulate a swarm with a peer for each user, and measure every cycle."""
    from bootstrap.lab.simulation import Experiment, Faults
    from bootstrap.lab.trials import mean_outcome
    from bootstrap.lab.vicinity import GOSSIP_LENGTH, VIEW
    from peer.gossip.settings import Settings
    from peer.recommend.similarity import resolve

    for name, after in ("--split", split and split[0]), ("--fail", fail and fail[1]):
        if after and after >= cycles:
            raise click.UsageError(f"{name} would begin after the last of the {cycles} cycles.")
    if vicinity := protocol == "vicinity":
        gossip_length = gossip_length or GOSSIP_LENGTH
        cache = max(VIEW, neighbors or 0) if cache is None else cache
    elif gossip_length:
        raise click.UsageError("--gossip-length is for --protocol vicinity.")
    settings = Settings.of(None if vicinity else protocol, cache, neighbors, similarity)
    resolve(settings.similarity)  # refuse a wrong name before the data is read
    experiment = Experiment(settings, gossip_length or 0, method, Faults(loss, churn, split, fail))
    dataset = data.load().first(peers) if peers else data.load()
    outcome = mean_outcome(dataset, experiment, cycles, range(seed, seed + trials), jobs, scheduler)
    if as_json:
        emit_json(
            {
                "cycles": [cycle._asdict() for cycle in outcome.cycles],
                "central": outcome.central._asdict(),
                "peers": len(dataset.users),
                "settings": asdict(settings) | {"protocol": protocol or settings.protocol},
            }
        )
    else:
        say(f"{dataset.name}: {len(dataset.users):,} peers, {protocol or 'default'} protocol")
        _show(outcome)


def _show(outcome: "Outcome") -> None:
    last, central = len(outcome.cycles), outcome.central
    rows = [
        [f"{c.cycle}", *(f"{x:.3f}" for x in (c.similarity, c.recall, c.hit_rate))]
        + [f"{x:,.0f}" for x in (c.bytes_per_peer, c.online)]
        for c in outcome.cycles
        if c.cycle in (1, last) or c.cycle % max(last // ROWS, 1) == 0
    ]
    rows.append(["central", f"{central.similarity:.3f}", "", f"{central.hit_rate:.3f}"])
    rows.append(["most popular", "", "", f"{central.most_popular_hit_rate:.3f}"])
    table(["Cycle", "Similarity", "Recall", "Hit rate", "Bytes per peer", "Online"], rows)
