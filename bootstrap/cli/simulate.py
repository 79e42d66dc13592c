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
    from bootstrap.lab.baselines import Best
    from bootstrap.lab.trials import Outcome

ROWS = 20  # about as many cycles as the table shows

_HIDDEN = {"random": "a random rating", "last": "the last rating", "future": "the future"}
_BASELINES = {
    "popular": "most popular",
    "trend": "trend, {:g} days",
    "ease": "EASE, λ {:g}",
    "ease_with_recency": "recent EASE, λ {:g}",
}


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
@click.option(
    "--hide",
    type=click.Choice(["random", "last", "future"]),
    default="random",
    show_default=True,
    help="Which rating of each user's to hide: any, their last, or their first after a date.",
)
@click.option("--no-publish", is_flag=True, help="Give the peers no edition.")
@click.option(
    "--sample",
    type=click.IntRange(1),
    metavar="N",
    help="Score only so many peers. All gossip.  [default: all, or 5,000 of more than 8,000]",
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
    hide: Any,
    no_publish: bool,
    sample: int | None,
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
    """Simulate a swarm in one process, and measure it."""
    from bootstrap.lab.baselines import best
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
    if no_publish and method == "community":
        raise click.UsageError("--method community needs an edition, so drop --no-publish.")
    faults = Faults(loss, churn, split, fail)
    experiment = Experiment(
        settings, gossip_length or 0, method, faults, hide, not no_publish, sample
    )
    dataset = data.load().first(peers) if peers else data.load()
    outcome = mean_outcome(dataset, experiment, cycles, range(seed, seed + trials), jobs, scheduler)
    if as_json:
        emit_json(
            {
                "cycles": [cycle._asdict() for cycle in outcome.cycles],
                "central": outcome.central._asdict(),
                "baselines": {
                    name: found.quality._asdict() | {"setting": found.setting or None}
                    for name, found in best(outcome.baselines).items()
                },
                "peers": outcome.peers,
                "scored": outcome.scored,
                "method": method,
                "hide": hide,
                "edition": experiment.has_edition,
                "settings": asdict(settings) | {"protocol": protocol or settings.protocol},
            }
        )
    else:
        say(
            f"{dataset.name}: {outcome.peers:,} peers, {protocol or 'default'} protocol, {method},"
            f" {'with an' if experiment.has_edition else 'no'} edition, hiding {_HIDDEN[hide]}"
            + (f", scoring {outcome.scored:,}" if outcome.scored < outcome.peers else "")
        )
        _show(outcome, best(outcome.baselines))


def _show(outcome: Outcome, baselines: dict[str, Best]) -> None:
    def shares(*values: float) -> list[str]:
        return [f"{value:.3f}" for value in values]

    last, central = len(outcome.cycles), outcome.central
    rows = [
        [f"{c.cycle}", *shares(c.similarity, c.recall, c.hit_rate, c.ndcg, c.coverage)]
        + [f"{x:,.0f}" for x in (c.bytes_per_peer, c.online)]
        for c in outcome.cycles
        if c.cycle in (1, last) or c.cycle % max(last // ROWS, 1) == 0
    ]
    exact = shares(central.hit_rate, central.ndcg, central.coverage)
    rows.append(["central", *shares(central.similarity), "", *exact])
    for name, (setting, quality) in baselines.items():
        rows.append([_BASELINES[name].format(setting), "", "", *shares(*quality)])
    heads = ["Cycle", "Similarity", "Recall", "Hit rate", "NDCG", "Coverage", "Bytes per peer"]
    table([*heads, "Online"], rows)
