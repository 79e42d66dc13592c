"""The options that `simulate` and `reproduce` share."""

import click

from peer.cli.options import Command, together

MAX_CYCLES = 100_000
MAX_TRIALS = 1000


def trial_options(*, trials: int, fewest_cycles: int) -> Command:
    def number(name: str, allowed: click.IntRange, default: int | None, about: str) -> Command:
        return click.option(
            name, type=allowed, default=default, show_default=True, metavar="N", help=about
        )

    return together(
        number("--cycles", click.IntRange(fewest_cycles, MAX_CYCLES), 100, "Cycles of gossip."),
        number("--trials", click.IntRange(1, MAX_TRIALS), trials, "Runs to take the mean of."),
        number("--seed", click.IntRange(0), 0, "Of the first trial; the next has one more."),
        number("--peers", click.IntRange(2), None, "Take the first N users only."),
        number("--jobs", click.IntRange(1), None, "Trials at once; by default one a core."),
        click.option("--scheduler", metavar="ADDRESS", help="Run the trials on a Dask cluster."),
    )
